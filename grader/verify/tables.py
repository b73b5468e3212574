"""The measured rates as Markdown tables."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from grader.verify.rates import Rates
from grader.verify.trials import RAISED_BUDGET


def render(measured: Sequence[Rates]) -> str:
    total = Rates("**all**", sum((each.counts for each in measured), Counter[str]()))
    headings = [
        "exercise",
        "right verdicts that failed",
        f"seeds failed at a budget of {RAISED_BUDGET}",
        "mistakes caught",
        "named",
        "misnamed",
        "mutants caught",
        "harmless mutants",
    ]
    rows = [_row(each) for each in (*measured, *[total] * (len(measured) > 1))]
    tables = [_table(headings, rows)]
    if checks := [row for each in measured for row in _checks(each)]:
        headings = ["exercise", "task", "check", "rate", "size", "p ≤ 0.05", "detects a bias of"]
        tables.append(_table(headings, checks))
    return "\n\n".join(tables) + "\n"


def summary(rates: Rates) -> str:
    _, failed, _, caught, _, _, mutants, _ = _row(rates)
    parts = {"right verdicts fail": failed, "mistakes are caught": caught, "mutants fail": mutants}
    return "; ".join(f"{count} {what}" for what, count in parts.items() if count != "–")


def _row(rates: Rates) -> list[str]:
    counts = rates.counts
    return [
        rates.name,
        _of(counts["right, failed"], counts["solution"] + counts["alternatives"]),
        _of(counts["calibration, failed"], counts["calibration"]),
        _of(counts["caught"], counts["mistakes"]),
        f"{(counts['named'] - counts['misnamed']) / counts['caught']:.0%}"
        if counts["caught"]
        else "–",
        _of(counts["misnamed"], counts["named"]),
        _of(counts["mutants"] - counts["mutants, passed"], counts["mutants"]),
        str(counts["mutants, harmless"]) if counts["mutants"] else "–",
    ]


def _checks(rates: Rates) -> Iterable[list[str]]:
    for name, record in rates.checks.items():
        limits = "; ".join(f"{size:.2g} ({what})" for what, size in record["detects"].items())
        small = f"{np.mean(np.array(record['p']) <= 0.05):.1%}"
        names = (f"`{part}`" for part in name.split(": "))
        yield [rates.name, *names, record["rate"], f"{record['size']:,}", small, limits]


def _of(count: int, total: int) -> str:
    return f"{count:,} of {total:,}" if total else "–"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    cells = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in cells)
