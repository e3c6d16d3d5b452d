"""From a source graph to a typed one: loaders, cuts, front passes and translation."""
