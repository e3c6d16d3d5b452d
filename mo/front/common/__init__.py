"""Base classes of front passes."""
