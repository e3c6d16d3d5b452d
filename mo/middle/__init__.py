"""Base class of middle passes."""
