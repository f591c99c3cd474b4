"""The PyTorch networks. Shapes are written `[batch, words, size]`; a width counts words."""
