import numpy as np

from numerics.machine import MAX_BYTES, Cost
from numerics.solver.bracket import Bracket
from numerics.solver.planner import Attempt, run_attempts


def reaching(name, lower, upper, memory=0):
    def run(progress):
        bracket = Bracket(lower, upper, name, name)
        if progress:
            progress(bracket.gap)
        return bracket

    return Attempt(name, Cost(memory=memory), run)


def test_the_best_ends_are_kept_with_their_witnesses_until_the_gap_closes():
    gaps, attempts = [], iter([reaching("a", 3, 6), reaching("b", 1, 4), reaching("c", 3.5, 3.5)])
    best = run_attempts(attempts, 0.25, gaps.append)
    assert (best.lower, best.dual, best.upper, best.primal) == (3, "a", 4, "b")
    assert gaps == [0.5, 0.5]
    assert next(attempts).name == "c"


def test_attempts_that_break_decline_or_do_not_fit_are_passed_over():
    breaks = Attempt("breaks", Cost(), lambda progress: np.linalg.cholesky(-np.eye(1)))
    useless = [breaks, Attempt("declines", Cost(), lambda progress: None), reaching("large", 2, 2, 2 * MAX_BYTES)]
    assert run_attempts(useless, 0.1, None) is None
    assert run_attempts([*useless, reaching("last", 1, 3)], 0.1, None).primal == "last"
