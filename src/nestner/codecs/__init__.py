"""A codec is a model family's side of the pipeline: windows to arrays, outputs to scored spans."""
