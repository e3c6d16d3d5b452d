"""The built-in sources, analyzers, passes and targets. Installed as `mo.extensions`."""
