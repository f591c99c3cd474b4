"""Looks into annotated text, and into models."""
