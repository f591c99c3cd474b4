"""Training a span-prototype graph."""
