"""Words, sentences and windows: views of a text that is never changed.

Words are finer than any corpus's tokens and ignore spacing, so "IL-2," and "IL - 2 ," give the
same four. A model therefore reads raw text just as it read its tokenised training data.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import regex
import sentencex

from nestner.document import Document, Span

#: A longer run of letters becomes several words, which bounds the cost of one.
LONGEST_WORD = 40
#: A longer sentence is read in overlapping windows.
WINDOW_WORDS = 128
_WINDOW_MARGIN = 16
# The splitter's time can grow with the square of its input, so it gets this much at once.
_SPLITTER_REACH = 10_000
# Words are found in pieces of about this length, so that most pieces of English are ASCII.
_PIECE_CHARACTERS = 1000

# In these scripts spaces do not set names apart, so each character is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=Complex_Context}"
_BLANK = r"\s\u200b\ufeff"
_WORD = regex.compile(
    rf"([[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
    rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c]--[{_UNSPACED}]]{{0,{LONGEST_WORD - 1}}}"
    rf"|[^{_BLANK}][\p{{M}}\p{{Emoji_Modifier}}]{{0,{LONGEST_WORD - 1}}})",
    regex.VERSION1,
)
# The same words, four times as fast, where the text is ASCII.
_ASCII_WORD = re.compile(rf"([A-Za-z0-9]{{1,{LONGEST_WORD}}}|\S)", re.ASCII)
_SPACE = re.compile(r"[ \n]")
_JOINED = regex.compile(
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]{{2}}|\S[\p{{M}}\p{{Emoji_Modifier}}]",
    regex.VERSION1,
)
_BLANK_LINE = regex.compile(r"\n[^\S\n]*\n")
# The splitter knows "E. coli", but not "anti-E. coli".
_GENUS = regex.compile(r"\p{Lu} \. \p{Ll}+")
# The splitter takes any space for one byte, and can crash on a wider one.
_ODD_SPACE = regex.compile(r"[^\S\x00-\x7f]")
_CORE = regex.compile(r"\w.*\w", regex.DOTALL)


@dataclass(frozen=True, slots=True)
class Words:
    """The words of one document."""

    forms: list[str]
    starts: Sequence[int]
    ends: Sequence[int]
    #: The document's columns of tags, with one for each of these words.
    tags: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.forms)

    def index(self, offset: int) -> int:
        """The first word that starts at or after a character offset."""
        return bisect_left(self.starts, offset)


@dataclass(frozen=True, slots=True)
class Window:
    """The words `start` to `end`, which a network reads together."""

    words: Words
    start: int
    end: int
    #: It answers for the spans that start at these words; the rest is a neighbour's overlap.
    owned: range
    #: The words that begin the document's sentences, in order, if it spans several.
    breaks: Sequence[int] = ()

    def __len__(self) -> int:
        return self.end - self.start

    @property
    def forms(self) -> list[str]:
        return self.words.forms[self.start : self.end]

    def beginnings(self) -> list[int]:
        """Where in it each sentence, or its part of one, begins."""
        first, last = (bisect_left(self.breaks, at) for at in (self.start + 1, self.end))
        return [0, *(at - self.start for at in self.breaks[first:last])]

    def tags(self, column: str) -> list[str]:
        """Its words' tags; none if the document lacks the column."""
        return self.words.tags.get(column, [])[self.start : self.end]

    def context(self, n_words: int) -> tuple[list[str], list[str]]:
        """The document's words on each side."""
        before = self.words.forms[max(self.start - n_words, 0) : self.start]
        return before, self.words.forms[self.end : self.end + n_words]


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def find_words(document: Document) -> Words:
    """Split the text, also wherever one of the document's own words or sentences ends."""
    given = (edge for span in (*document.words, *document.sentences) for edge in span)
    edges = sorted({0, len(document.text), *given})
    forms: list[str] = []
    starts, ends = array("q"), array("q")
    shared: dict[str, str] = {}  # A long text keeps one string for each form.
    for start, piece in _pieces(document.text, edges):
        parts = (_ASCII_WORD if piece.isascii() else _WORD).split(piece)  # Gap, word, ..., gap.
        offsets, own = list(accumulate(map(len, parts), initial=start)), parts[1::2]
        forms += map(shared.setdefault, own, own)
        starts.fromlist(offsets[1:-1:2])
        ends.fromlist(offsets[2::2])
    return Words(forms, starts, ends, tags_at(document, starts))


def _pieces(text: str, edges: Iterable[int]) -> Iterator[tuple[int, str]]:
    for start, end in pairwise(edges):
        while start < end:
            space = _SPACE.search(text, start + _PIECE_CHARACTERS, end)
            cut = space.start() if space else end
            yield start, text[start:cut]
            start = cut


def tags_at(document: Document, offsets: Iterable[int]) -> dict[str, list[str]]:
    """For each column, the tag of the document's own word at each offset."""
    if not (document.tags and document.words):
        return {}
    starts = [start for start, _ in document.words]
    owners = [max(bisect_right(starts, offset) - 1, 0) for offset in offsets]
    return {name: [column[owner] for owner in owners] for name, column in document.tags.items()}


def cuts_a_word(text: str, offset: int) -> bool:
    """Whether no entity could start or end at `offset`, because a word runs on through it."""
    return offset > 0 and _JOINED.match(text, offset - 1) is not None


def splits_a_word(document: Document, offset: int) -> bool:
    """Whether `offset` is inside one of the document's own words, but for its edge punctuation."""
    index = bisect_left(document.words, (offset, 0)) - 1
    if index < 0 or offset >= document.words[index][1]:
        return False
    core = _CORE.search(document.text, *document.words[index])
    return core is not None and core.start() < offset < core.end()


def guess_breaks(text: str, words: Words, language: str) -> list[int]:
    """The words, after the first, that seem to begin a sentence."""
    offsets = [match.end() for match in _BLANK_LINE.finditer(text)]
    text = _ODD_SPACE.sub(" ", text)
    start = 0
    while start < len(text):
        found = sentencex.get_sentence_boundaries(language, text[start : start + _SPLITTER_REACH])
        offsets += [start + sentence["start_index"] for sentence in found[1:]]
        if start + _SPLITTER_REACH >= len(text):
            break
        # Go on from the last sentence, unless that would be too small a step.
        start += max(found[-1]["start_index"] if found else 0, _SPLITTER_REACH // 2)
    breaks = sorted({words.index(offset) for offset in offsets} - {0, len(words)})
    return [at for at in breaks if not _GENUS.fullmatch(f"{ending(words, at)} {words.forms[at]}")]


def ending(words: Words, index: int) -> str:
    """What stands before a break at word `index`, such as "Assoc ."."""
    return " ".join(words.forms[max(index - 2, 0) : index])


def find_sentences(
    document: Document, words: Words, *, language: str, is_abbreviation: Callable[[str], bool]
) -> list[Span]:
    """Ranges of words that cover them all: the document's own sentences, or else guessed ones."""
    if document.sentences:
        breaks = [words.index(edge) for span in document.sentences for edge in span]
    else:
        guessed = guess_breaks(document.text, words, language)
        breaks = [index for index in guessed if not is_abbreviation(ending(words, index))]
    return list(pairwise(sorted({0, len(words), *breaks})))


def find_paragraphs(text: str, words: Words) -> list[Span]:
    """The ranges of words between blank lines."""
    breaks = (words.index(match.end()) for match in _BLANK_LINE.finditer(text))
    return list(pairwise(sorted({0, len(words), *breaks})))


def cut_windows(
    words: Words, stretch: Span, max_width: int, *, size: int = WINDOW_WORDS
) -> Iterator[Window]:
    """Windows such that exactly one owns, and wholly holds, each span up to `max_width`."""
    first, last = stretch
    for start in range(first, last, size):
        owned = range(start, min(start + size, last))
        end = min(owned.stop + max_width + _WINDOW_MARGIN, last)
        yield Window(words, max(start - _WINDOW_MARGIN, first), end, owned)
