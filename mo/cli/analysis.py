"""Prints an analysis."""

import json
from typing import Any

from mo.cli.tables import table


def as_json(report: dict[str, Any]) -> str:
    return json.dumps(report, indent=2, allow_nan=False)


def as_text(report: dict[str, Any]) -> str:
    return "\n\n".join(f"{key}\n{table(value.items())}" for key, value in report.items() if isinstance(value, dict))
