"""A record as rows: in full for CSV, and rounded for the terminal and the page."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from typing import Any, get_args

from reports.records.experiment import Result, Row
from training.engine.runs import Status


def as_csv(result: Result) -> str:
    """One line a cell. A number that does not exist is an empty field."""
    lines = [_fields(row, result.statistic) for row in result.rows] or [
        {
            "norm": solution.norm,
            "published": solution.published,
            "optimum_lower": solution.optimum and solution.optimum.lower,
            "optimum_upper": solution.optimum and solution.optimum.upper,
        }
        for solution in result.solutions
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, lines[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue()


def _fields(row: Row, statistic: str) -> dict[str, Any]:
    statuses = Counter(trial.status for trial in row.trials)
    return {
        "variant": row.variant,
        "kernel_size": row.kernel_size,
        "channels": row.channels,
        "published": row.published,
        "published_std": row.published_std,
        "agrees": row.agrees,
        "statistic": statistic,
        "value": row.value,
        "std": row.std,
        "lower_quartile": row.quartiles[0],
        "upper_quartile": row.quartiles[1],
        "median_lower": row.median_interval[0],
        "median_upper": row.median_interval[1],
        "induced_norm": row.induced_norm,
        "optimum_lower": row.optimum and row.optimum.lower,
        "optimum_upper": row.optimum and row.optimum.upper,
        "lower_bounds": row.lower_bounds,
        "trials": len(row.trials),
        "outliers": sum(trial.outlier for trial in row.trials),
        **{status.replace(" ", "_"): statuses[status] for status in get_args(Status)},
        "device": row.device,
        "seconds": round(row.seconds, 2),
    }


def as_text(result: Result) -> tuple[list[str], list[list[str]]]:
    """Return the headings and the lines of a table to read, without the columns that are empty."""
    lines = [
        {
            "norm": solution.norm,
            "published": _number(solution.published, "g"),
            "optimum": _number(solution.optimum.value if solution.optimum else None, ".6g") or "not solved",
        }
        for solution in result.solutions
    ]
    several = len({row.variant for row in result.rows}) > 1
    for row in sorted(result.rows, key=lambda row: (row.kernel_size, row.channels)):
        bound = "≥ " * row.lower_bounds
        lines.append(
            {
                "K": str(row.kernel_size),
                "C": str(row.channels),
                "descent": ("normalised" if row.variant.startswith("normalised") else "protocol") * several,
                "published": _number(row.published, "g") + _number(row.published_std, ".2g", " ± "),
                **_ours(row, result.statistic),
                "agrees": row.agrees or "",
                "induced norm": _number(row.induced_norm, before=bound),
                "optimum": _number(row.optimum.value if row.optimum else None, before=bound),
                "trials": ", ".join(f"{n} {status}" for status, n in Counter(t.status for t in row.trials).items()),
                "outliers": _outliers(row),
            }
        )
    headings = [heading for heading in lines[0] if any(line[heading] for line in lines)]
    return headings, [[line[heading] for heading in headings] for line in lines]


def outlier_share(result: Result) -> str:
    def share(chosen: Callable[[Row], bool]) -> str:
        flags = [trial.outlier for row in result.rows if chosen(row) for trial in row.trials]
        return f"{sum(flags)} of {len(flags)} trials ({sum(flags) / len(flags):.1%})"

    fewest = min(row.channels for row in result.rows)
    text = f"Outliers, which count in every {result.statistic}: {share(lambda _: True)}"
    return f"{text}; at C={fewest}, {share(lambda row: row.channels == fewest)}."


def _number(value: float | None, style: str = "#.5g", before: str = "") -> str:
    return "" if value is None else f"{before}{value:{style}}"


def _ours(row: Row, statistic: str) -> dict[str, str]:
    value, low, high = (_number(number) or "∞" for number in (row.value, *row.quartiles))
    if statistic == "mean":
        return {"mean ± std": value + _number(row.std, ".2g", " ± ")}
    return {"median": value, "quartiles": f"{low} to {high}" if len(row.trials) > 1 else ""}


def _outliers(row: Row) -> str:
    values = sorted(trial.weight_norm or float("inf") for trial in row.trials if trial.outlier)
    if not values:
        return ""
    ends = dict.fromkeys(f"{value:.4g}".replace("inf", "∞") for value in (values[0], values[-1]))
    return f"{len(values)}: {' to '.join(ends)}"
