"""One folder per source format."""
