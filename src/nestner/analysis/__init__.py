"""Looks into annotated text."""
