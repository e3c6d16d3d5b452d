"""The base classes of passes and analyzers, and their schedule."""
