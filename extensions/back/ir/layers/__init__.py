"""The table from ops to IR layers, one file per family."""
