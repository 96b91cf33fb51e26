"""Identities between arrays of polynomials, as comparisons."""

from reports.checking.comparisons import equal
from reports.records.report import Comparison
from theory.arithmetic import cyclotomic
from theory.arithmetic.cyclotomic import Polynomials


class Algebra(cyclotomic.Algebra):
    """The paper's operations on signals of unknowns, with a way to state that two results agree."""

    def identity(self, left: Polynomials, right: Polynomials, name: str = "") -> Comparison:
        """Decide whether two arrays agree for all values of the unknowns."""
        return equal(self.normal(left), self.normal(right), name)
