"""One annotated phrase, as each tool would export it."""

import json

BANK = [("Bank of Peru", "ORG"), ("Peru", "LOC")]
TOKENS = ["Bank", "of", "Peru"]
SPANS = [{"start": 0, "end": 12, "label": "ORG"}, {"start": 8, "end": 12, "label": "LOC"}]


def line(**fields):
    return json.dumps(fields) + "\n"


def region(start, end, label, **value):
    return {
        "id": f"r{start}",
        "type": "labels",
        "from_name": "label",
        "to_name": "text",
        "value": {"start": start, "end": end, "labels": [label], **value},
    }


def conllu(*rows):
    """Word lines from their id, form and MISC."""
    return "".join(f"{id}\t{form}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for id, form, misc in rows)


def bioc(*passages):
    """A collection from each passage's offset, text and annotations."""
    body = "".join(
        f"<passage><offset>{offset}</offset>\n<text>{text}</text>\n{''.join(annotations)}</passage>\n"
        for offset, text, *annotations in passages
    )
    document = f"<document><id>d</id>\n{body}</document>"
    return f"<?xml version='1.0'?>\n<collection>\n{document}\n</collection>\n"


def annotation(label, text, *locations):
    places = "".join(f"<location offset='{at}' length='{n}'/>" for at, n in locations)
    return (
        f"<annotation><infon key='type'>{label}</infon>{places}<text>{text}</text></annotation>\n"
    )


WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.NamedEntity|identifier|value\n\n\n"

#: Each has `BANK`. The .ann file needs a .txt beside it.
EXPORTS = {
    "native.jsonl": line(text="Bank of Peru", entities=SPANS),
    "doccano.jsonl": line(id=1, text="Bank of Peru", label=[[0, 12, "ORG"], [8, 12, "LOC"]]),
    "relations.jsonl": line(
        text="Bank of Peru",
        entities=[
            {"start_offset": s["start"], "end_offset": s["end"], "label": s["label"]} for s in SPANS
        ],
        relations=[],
    ),
    "prodigy.jsonl": line(text="Bank of Peru", spans=SPANS, answer="accept", _input_hash=1),
    "studio.json": json.dumps(
        [
            {
                "data": {"body": "Bank of Peru"},
                "annotations": [{"result": [region(0, 12, "ORG"), region(8, 12, "LOC")]}],
            }
        ],
        indent=1,
    ),
    "studio-min.json": json.dumps(
        [
            {
                "text": "Bank of Peru",
                "label": [
                    {"start": s["start"], "end": s["end"], "labels": [s["label"]]} for s in SPANS
                ],
            }
        ]
    ),
    "spert.json": json.dumps(
        [
            {
                "tokens": TOKENS,
                "entities": [
                    {"start": 0, "end": 3, "type": "ORG"},
                    {"start": 2, "end": 3, "type": "LOC"},
                ],
            }
        ]
    ),
    "dygie.jsonl": line(
        doc_key="d", sentences=[[], TOKENS], ner=[[], [[0, 2, "ORG"], [2, 2, "LOC"]]]
    ),
    "gliner.json": json.dumps([{"tokenized_text": TOKENS, "ner": [[0, 2, "ORG"], [2, 2, "LOC"]]}]),
    "w2ner.json": json.dumps(
        [
            {
                "sentence": TOKENS,
                "ner": [{"index": [0, 1, 2], "type": "ORG"}, {"index": [2], "type": "LOC"}],
            }
        ]
    ),
    "three.data": "Bank of Peru\nNN IN NNP\n0,3 ORG|2,3 LOC\n\n",
    "iob2.conll": "Bank\tB-ORG\tO\t\nof\tI-ORG\tO\t\nPeru\tI-ORG\tB-LOC\t\n",
    "iob1.train": "-DOCSTART- -X- O O O\n\nBank NN I-NP I-ORG O\nof IN I-PP I-ORG O\n"
    "Peru NNP I-NP I-ORG I-LOC\n",
    "bilou.txt": "# a comment\n1 Bank B-ORG O\n2 of I-ORG O\n3 Peru L-ORG U-LOC\n",
    "bioes.tsv": "Bank\tB-ORG\tO\nof\tI-ORG\tO\nPeru\tE-ORG\tS-LOC\n",
    "a.conllu": "# global.Entity = eid-etype\n# text = Bank of Peru\n"
    + conllu((1, "Bank", "Entity=(e1-ORG"), (2, "of", "_"), (3, "Peru", "Entity=(e2-LOC)e1)")),
    "webanno.tsv": WEBANNO + "#Text=Bank of Peru\n1-1\t0-4\tBank\t*[1]\tORG[1]\t\n"
    "1-2\t5-7\tof\t*[1]\tORG[1]\t\n1-3\t8-12\tPeru\t*[1]|Q419[2]\tORG[1]|LOC[2]\t\n",
    "pubtator.txt": "7|t|Bank of\n7|a|Peru\n7\t0\t12\tBank of "
    "Peru\tORG\n7\t8\t12\tPeru\tLOC\tQ419\n",
    "bioc.xml": bioc(
        (
            0,
            "Bank of Peru",
            annotation("ORG", "Bank of Peru", (0, 12)),
            annotation("LOC", "Peru", (8, 4)),
        )
    ),
    "genia.xml": '<?xml version="1.0"?>\n<!DOCTYPE set SYSTEM "gpml.dtd">\n<set>\n<article>\n'
    '<sentence><cons sem="ORG">Bank of <cons sem="LOC">Peru</cons></cons></sentence>\n'
    "</article>\n</set>\n",
    "table.csv": 'id,text,entities\n1,Bank of Peru,"'
    + json.dumps(SPANS).replace('"', '""')
    + '"\n',
    "brat.ann": "T1\tORG 0 12\tBank of Peru\nT2\tLOC 8 12\tPeru\n#1\tAnnotatorNotes T1\tnote\n",
}
#: Each has only the outer entity.
FLAT_EXPORTS = {
    "hub.jsonl": line(id="0", tokens=TOKENS, ner_tags=["B-ORG", "I-ORG", "I-ORG"]),
    "words.csv": "Sentence #,Word,POS,Tag\nSentence: "
    "1,Bank,NN,B-ORG\n,of,IN,I-ORG\n,Peru,NNP,I-ORG\n",
    "excel.csv": "sep=;\nsentence;token;label\n1;Bank;B-ORG\n1;of;I-ORG\n1;Peru;I-ORG\n;;\n",
    "sheet.tsv": "sentence_id\twords\tlabels\n1\tBank\tB-ORG\n1\tof\tI-ORG\n1\tPeru\tI-ORG\n",
}
