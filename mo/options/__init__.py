"""The flags, their grammar and their parsed form."""
