"""What a run says about the paper's numbered statements, for signals and for images."""

from dataclasses import dataclass

from reports.records.report import Report, Result
from reports.views import wording

SIGNALS, IMAGES = "In one dimension", "For images"


@dataclass(frozen=True)
class Standing:
    """The claims that decide one statement in one setting. `results` are those of `ids` that the run checked."""

    setting: str
    ids: list[str]
    results: list[Result]

    @property
    def outcome(self) -> str:
        """Give the outcome of the claims together, or nothing if the run leaves it open."""
        outcomes = {result.outcome for result in self.results}
        if "refuted" in outcomes:
            return "refuted"
        return "holds" if outcomes == {"holds"} and len(self.results) == len(self.ids) else ""

    @property
    def verdict(self) -> str:
        """Say, for instance, "proved in Coq", and with no one label for all the claims "holds" or "refuted"."""
        labels = wording.labels(self.results)
        if len(labels) == 1 and labels.total() == len(self.ids) and all(result.passed for result in self.results):
            return next(iter(labels))
        if self.outcome and all(result.evidence == "empirical" for result in self.results):
            return f"{self.outcome} in training runs"
        return self.outcome or "not settled in this run"


@dataclass(frozen=True)
class Statement:
    name: str
    signals: Standing
    images: Standing


def statements(report: Report) -> list[Statement]:
    results = {result.id: result for result in report.claims}

    def standing(setting: str, ids: list[str]) -> Standing:
        return Standing(setting, ids, [results[id] for id in ids if id in results])

    return [
        Statement(row.name, standing(SIGNALS, row.signals), standing(IMAGES, row.images)) for row in report.numbered
    ]


def table(report: Report) -> list[Statement]:
    """Return the numbered statements if the run checked them all, and otherwise none."""
    rows = statements(report)
    standings = [standing for row in rows for standing in (row.signals, row.images)]
    return rows if all(len(standing.results) == len(standing.ids) for standing in standings) else []


def counterparts(result: Result, report: Report) -> list[Standing]:
    """Return how a claim's statement stands for images, or for signals if the claim refutes it for images."""
    rows = statements(report)
    found = [row.images for row in rows if result.id in row.signals.ids and row.images.ids]
    if result.outcome == "refuted":
        found += [row.signals for row in rows if result.id in row.images.ids]
    return found


def in_one_dimension(rows: list[Statement]) -> str:
    """Say what became of the theorems, lemmas and the conjecture for signals. A hypothesis has no proof to count."""
    results = [result for row in rows for result in row.signals.results if result.evidence != "empirical"]
    subject = "In one dimension, all the paper’s numbered results and its Conjecture 10"
    if any(result.outcome != "holds" for result in results):
        return "This run does not settle all the paper’s numbered results in one dimension."
    states = {wording.proof_state(result) for result in results}
    if states in ({"proved"}, {"shipped"}):
        return f"{subject} are {wording.label(results[0])}."
    return f"{subject} hold on every input tried."


def for_images(rows: list[Statement]) -> str:
    """Name the statements that fail for images. One whose refutation restates another's goes with that one."""
    failing = [row for row in rows if row.images.outcome == "refuted"]
    restated = {row.name: {result.repeats for result in row.images.results} for row in failing}
    ids = {id for row in failing for id in row.images.ids}
    names = []
    for row in failing:
        if restated[row.name].isdisjoint(ids):
            followers = [name for name, originals in restated.items() if originals.intersection(row.images.ids)]
            names.append(f"{row.name} (and with it {wording.listing(followers)})" if followers else row.name)
    if not names:
        return ""
    return f"For images, {wording.listing(names)} {'fails' if len(names) == 1 else 'fail'}."
