"""Public corpora, from pinned copies."""
