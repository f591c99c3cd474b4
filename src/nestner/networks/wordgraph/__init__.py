"""NER as graph classification: a graph around each word, made a vector and labelled."""
