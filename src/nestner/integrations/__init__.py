"""Thin layers that put a recognizer inside other tools."""
