"""Spellings that the translators of several sources need."""
