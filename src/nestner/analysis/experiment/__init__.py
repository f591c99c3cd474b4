"""Named variants of a model, each trained with several seeds."""
