"""The findings: what the checks say about the paper as a whole."""

from reports.records.findings import Findings

__all__ = ["Findings", "gather"]


def gather(seed: int, thorough: bool) -> Findings:
    """Measure the live part of the gap study, and add what is stored."""
    from reports.findings.catalogue import catalogue
    from reports.findings.counterexample import counterexample
    from reports.findings.gap import gap_study
    from reports.findings.headlines import headlines

    gap = gap_study(seed, thorough)
    return Findings(headlines(gap), catalogue(), gap, counterexample())
