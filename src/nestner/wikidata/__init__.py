"""Gazetteers from Wikidata."""
