"""Training a word graph."""
