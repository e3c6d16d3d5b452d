"""One folder per target format."""
