"""A record as rows: in full for CSV, and rounded for the terminal and the page."""

import csv
import decimal
import io
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from reports.records.experiment import Bracket, Result, Row, Solution
from training.engine.runs import Status


def as_csv(result: Result) -> str:
    """Return a line for each cell, or for each solved problem. A number that does not exist is an empty field."""
    if result.rows:
        lines = [_fields(row, result) for row in result.rows]
    else:
        lines = [_solution_fields(solution) for solution in result.solutions]
    text = io.StringIO()
    writer = csv.DictWriter(text, lines[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue()


def _solution_fields(solution: Solution) -> dict[str, Any]:
    return {"norm": solution.norm, "published": solution.published, **_optimum_fields(solution.optimum)}


def _optimum_fields(optimum: Bracket | None) -> dict[str, float | None]:
    return {"optimum_lower": optimum.lower if optimum else None, "optimum_upper": optimum.upper if optimum else None}


def _fields(row: Row, result: Result) -> dict[str, Any]:
    statuses = Counter(trial.status for trial in row.trials)
    fields = {
        "variant": row.variant,
        "kernel_size": row.kernel_size,
        "channels": row.channels,
        "published": row.published,
        "published_std": row.published_std,
        "agrees": row.agrees,
        "statistic": result.statistic,
        "value": row.value,
        "std": row.std,
        "lower_quartile": row.quartiles[0],
        "upper_quartile": row.quartiles[1],
        "median_lower": row.median_interval[0],
        "median_upper": row.median_interval[1],
        "induced_norm": row.induced_norm,
        **_optimum_fields(row.optimum),
        "lower_bounds": row.lower_bounds,
        "trials": len(row.trials),
        "outliers": sum(trial.outlier for trial in row.trials),
        **{status.replace(" ", "_"): statuses[status] for status in get_args(Status)},
        "device": row.device,
        "seconds": round(row.seconds, 2),
    }
    if result.schema_version > 2:  # an older record must still give the table that was written beside it
        fields |= {f"own_{name}": end for name, end in _optimum_fields(row.own_optimum).items()}
    return fields


def as_text(result: Result) -> tuple[list[str], list[list[str]]]:
    """Return the headings and the lines of a table to read, without the columns that are empty."""
    has_variants = len({row.variant for row in result.rows}) > 1
    rows = sorted(result.rows, key=lambda row: (row.kernel_size, row.channels))
    lines = [_solution_text(solution) for solution in result.solutions]
    lines += [_row_text(row, result.statistic, has_variants) for row in rows]
    headings = [heading for heading in lines[0] if any(line[heading] for line in lines)]
    return headings, [[line[heading] for heading in headings] for line in lines]


def _solution_text(solution: Solution) -> dict[str, str]:
    return {
        "norm": solution.norm,
        "published": _number(solution.published, "g"),
        "optimum": _number(solution.optimum.value, ".6g") if solution.optimum else "not solved",
    }


def _row_text(row: Row, statistic: str, has_variants: bool) -> dict[str, str]:
    at_least = "≥ " if row.lower_bounds else ""
    any_width = row.optimum.value if row.optimum else None
    statuses = Counter(trial.status for trial in row.trials)
    return {
        "K": str(row.kernel_size),
        "C": str(row.channels),
        "descent": _descent(row) if has_variants else "",
        "published": _number(row.published, "g") + _number(row.published_std, ".2g", " ± "),
        **_value_and_spread(row, statistic),
        "agrees": row.agrees or "",
        "induced norm": _number(row.induced_norm, before=at_least),
        "optimum": _own_optimum(row.own_optimum) if row.own_optimum else _number(any_width, before=at_least),
        "for any C": _number(any_width) if row.own_optimum and row.lower_bounds else "",
        "trials": ", ".join(f"{count} {status}" for status, count in statuses.items()),
        "outliers": _outliers(row),
    }


def _own_optimum(optimum: Bracket) -> str:
    """Return the value or, if the search did not close, its bracket rounded outward."""
    if optimum.is_closed:
        return _number(optimum.value)
    lower = decimal.Context(5, decimal.ROUND_FLOOR).create_decimal(optimum.lower)
    upper = decimal.Context(5, decimal.ROUND_CEILING).create_decimal(optimum.upper)
    return f"{lower} to {upper}"


def distance_from_optimum(result: Result) -> str:
    """Say how far above the optimum the cells lie, for each kind of descent. Only a known optimum counts."""
    excess: dict[str, list[float]] = {}
    for row in result.rows:
        optimum = row.own_optimum if row.lower_bounds else row.optimum
        if row.value and optimum and optimum.is_closed:
            excess.setdefault(_descent(row), []).append(row.value / optimum.value - 1)
    sentences = []
    for descent, shares in excess.items():
        span = " to ".join(dict.fromkeys(f"{share:.1%}" for share in (min(shares), max(shares))))
        which = f"With {descent} descent, ours" if len(excess) > 1 else "Ours"
        sentences.append(f"{which} lies {span} above the optimum.")
    waste = [row.value / row.induced_norm - 1 for row in result.rows if row.value and row.induced_norm]
    if sentences and waste:
        bound = max(1, math.ceil(1000 * max(waste))) / 1000  # rounded up to the digit shown
        sentences.append(f"It exceeds the induced norm of the trained predictor by at most {bound:.1%}.")
    return " ".join(sentences)


def _descent(row: Row) -> str:
    return "normalised" if row.variant.startswith("normalised") else "protocol"


def outlier_share(result: Result) -> str:
    """Return a sentence on how many trials are outliers, in all and among the narrowest networks."""
    fewest = min(row.channels for row in result.rows)
    narrowest = [row for row in result.rows if row.channels == fewest]
    text = f"Outliers, which count in every {result.statistic}: {_share(result.rows)}"
    return f"{text}; at C={fewest}, {_share(narrowest)}."


def _share(rows: Sequence[Row]) -> str:
    is_outlier = [trial.outlier for row in rows for trial in row.trials]
    return f"{sum(is_outlier)} of {len(is_outlier)} trials ({sum(is_outlier) / len(is_outlier):.1%})"


def _number(value: float | None, style: str = "#.5g", before: str = "") -> str:
    return "" if value is None else f"{before}{value:{style}}"


def _value_and_spread(row: Row, statistic: str) -> dict[str, str]:
    value, low, high = (_number(number) or "∞" for number in (row.value, *row.quartiles))
    if statistic == "mean":
        return {"ours: mean ± std": value + _number(row.std, ".2g", " ± ")}
    return {"ours: median": value, "quartiles": f"{low} to {high}" if len(row.trials) > 1 else ""}


def _outliers(row: Row) -> str:
    """Return their number and their range, as in "3: 109.5 to ∞"."""
    values = sorted(trial.weight_norm or float("inf") for trial in row.trials if trial.outlier)
    if not values:
        return ""
    ends = dict.fromkeys(f"{value:.4g}".replace("inf", "∞") for value in (values[0], values[-1]))
    return f"{len(values)}: {' to '.join(ends)}"
