"""In a checkout, makes the `extensions` folder importable as `mo.extensions`. A wheel has the real package."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parent.parent / "extensions")]
