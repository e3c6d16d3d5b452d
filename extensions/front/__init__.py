"""Front passes and translators, one folder per source format."""
