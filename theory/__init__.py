"""Exact and arbitrary-precision mathematics: Lemma 5 and certificate checking."""

from theory.errors import NotConverged

__all__ = ["NotConverged"]
