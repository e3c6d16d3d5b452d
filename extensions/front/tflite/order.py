"""The front passes for TFLite, in running order."""

from .integer_ops import NoteScales, SpellOutQuantization

ORDER = [NoteScales, SpellOutQuantization]
