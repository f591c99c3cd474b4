"""One word's graph, node by node, and its picture."""
