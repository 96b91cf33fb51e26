"""What holds at every minimiser of the SDP: the KKT conditions, and the reduction to one filter.

Each is checked on an exactly feasible Z and lambda whose duality gap is proved to be below 1e-5 of the cost, and may
miss by no more than that gap.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from numerics.arrays import Array
from reports import Comparison, at_most, claim
from reports.checking.comparisons import WIDTH, ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.inputs import ABOVE, GENERIC, IMPULSE, one_input
from reports.paper.support.optima import near_optimum, several_filters
from theory import merge_kernels
from theory.arithmetic.ball_arrays import Balls, balls, conj, dft, energy, fourier, predictor, product
from theory.arithmetic.balls import from_mpf
from theory.networks import NearOptimum, constraint_norm

STABLE_FORM = (
    "Checked on an exactly feasible pair whose duality gap is proved to be under $10^{-5}$ of the cost. The squared "
    "error may be at most that gap, which is zero at an exact optimum."
)


def transforms(found: NearOptimum) -> tuple[Balls, Balls, Balls]:
    """Return U^ and V^, with a row for each channel, and lambda."""
    return dft(found.conv[:, 0], found.linear.shape[1]), dft(found.linear), dft(found.dual[0])


@claim(
    "kkt-1",
    place="KKT 1",
    statement=r"A minimiser $Z = [U; V][U; V]^\top$ of rank $L$ has $\sum_{l < L} \hat U_l \odot \hat V_l = \hat w$.",
    evidence="certified",
    theorems=["kkt_1", "optima_exist"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC],
    rests_on=["eq-8"],
    notes=[
        r"The readouts here are not those that were fitted to $w$, which would satisfy this by construction. They are "
        r"the ones that $\lambda$ and $U$ determine at an optimum, $\hat V = \Lambda \overline{\hat U}$.",
        STABLE_FORM,
    ],
    mutants={"U conjugated": {"conjugate": True}, "the sum starts at 1": {"first": 1}},
)
def primal_feasible(w: Array, K: int, conjugate: bool = False, first: int = 0) -> Comparison:
    found = near_optimum(w, K)
    U_hat, _, multipliers = transforms(found)
    total = ((conj(U_hat) if conjugate else U_hat) * multipliers * conj(U_hat))[first:].sum(axis=0)
    return at_most(energy(total - dft(w)), found.gap * found.cost, scale=found.cost**2)


@claim(
    "kkt-2",
    place="KKT 2",
    statement=r"At the optimum, $B = \bar F_K^\top \Lambda \bar F$ has spectral norm at most 1, which is to say "
    r"$\begin{bmatrix} 0 & B \\ B^* & 0 \end{bmatrix} \preceq I$.",
    evidence="certified",
    theorems=["kkt_2", "optima_exist"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC],
    rests_on=["proposition-16"],
    notes=[
        r"The solver gives only the direction of $\lambda$. Its length is set by optimality and not by this "
        r"constraint: $2\,\mathrm{Re}\langle\lambda, \hat w\rangle$ must be the least cost, that of an exact network. "
        "The direction is only nearly optimal, so the norm may exceed 1 by $10^{-5}$."
    ],
    mutants={"a norm of at most 1/1.01": {"c": ABOVE}, "also with K + 1 columns of F": {"extra_taps": 1}},
)
def dual_feasible(w: Array, D: int, K: int, c: Fraction | int = 1, extra_taps: int = 0) -> Comparison:
    found = near_optimum(w, K)
    length = regulariser(w, K) / found.objective if w.any() else 0
    return at_most(ball(c) * length * constraint_norm(dft(found.dual), min(K + extra_taps, D)), 1 + ball(WIDTH))


@claim(
    "kkt-3",
    place="KKT 3",
    statement=r"At the optimum, $\hat V = \Lambda \overline{\hat U}$.",
    evidence="certified",
    theorems=["kkt_3", "optima_exist"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC],
    rests_on=["kkt-2", "proposition-16"],
    notes=[STABLE_FORM],
    mutants={"no conjugate": {"conjugate": False}, "1% larger": {"c": ABOVE}},
)
def readout_from_kernels(w: Array, K: int, c: Fraction | int = 1, conjugate: bool = True) -> Comparison:
    found = near_optimum(w, K)
    U_hat, V_hat, multipliers = transforms(found)
    error = V_hat - multipliers * ball(c) * (conj(U_hat) if conjugate else U_hat)
    return at_most(energy(error), found.gap, scale=found.cost)


@claim(
    "kkt-4",
    place="KKT 4",
    statement=r"At the optimum, $\hat U = F_K \bar F_K^\top \Lambda \overline{\hat V}$.",
    evidence="certified",
    theorems=["kkt_4", "optima_exist"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC],
    rests_on=["kkt-2", "proposition-16"],
    notes=[STABLE_FORM],
    mutants={"no projection onto K taps": {"project": False}, "1% larger": {"c": ABOVE}},
)
def kernels_from_readout(w: Array, D: int, K: int, c: Fraction | int = 1, project: bool = True) -> Comparison:
    found = near_optimum(w, K)
    U_hat, V_hat, multipliers = transforms(found)
    F_K = fourier(D)[:, : K if project else D]
    error = U_hat.T - product(F_K, conj(F_K).T, (multipliers * conj(V_hat)).T) * ball(c)
    return at_most(energy(error), found.gap, scale=found.cost)


def merged(filters: Balls) -> Balls:
    """Enclose Lemma 5's kernel for these filters, whose balls are single points."""
    factor = merge_kernels(*filters.astype(complex).real.tolist(), [0], digits=20)
    return balls([from_mpf(tap, factor.error_bound) for tap in factor.taps])


@claim(
    "conv-reduction",
    place="Appendix A, eqs. 14 and 15",
    statement=r"If $|\hat u|^2 = \sum_l |\hat U_l|^2$ at an optimum, then $u$ and $\hat v = \lambda \odot "
    r"\overline{\hat u}$ realise $w$ at the same cost: a minimiser of rank 1.",
    evidence="certified",
    theorems=["conv_reduction"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC, IMPULSE],
    rests_on=["kkt-1", "kkt-3", "lemma-5"],
    notes=[STABLE_FORM],
    mutants={
        "the sum of the filters will do": {"combine": lambda filters: filters.sum(axis=0)},
        "no conjugate in v": {"conjugate": False},
    },
)
def one_filter(
    w: Array, D: int, K: int, combine: Callable[[Balls], Balls] = merged, conjugate: bool = True
) -> Iterator[Comparison]:
    found = several_filters(w, K)
    u = combine(found.conv[:, 0])
    u_hat = dft(u, D)
    v_hat = dft(found.dual[0]) * (conj(u_hat) if conjugate else u_hat)
    v = conj(dft(conj(v_hat)))  # the inverse DFT
    missed = predictor(u[None, None], v[None]) - balls(w)
    yield at_most(energy(missed), found.gap * found.cost, "eq. 14: it realises w", scale=found.cost**2)
    # The filter keeps its norm, and |V - B^T U|^2 and U^T (I - B B^T) U add up to the gap.
    yield at_most(abs(energy(u) + energy(v) - found.cost), 2 * found.gap, "eq. 15: at the same cost", scale=found.cost)
