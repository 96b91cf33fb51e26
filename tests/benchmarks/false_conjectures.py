"""False conjectures, written as a user would write them. Each fails somewhere within the quick profile's sizes."""

import math

import numpy as np
from hypothesis import strategies as st

from numerics import induced_norm
from reports import at_most, claim, equal, strategies, vacuous

TOL = 1e-5
CONJECTURES = {}


def conjecture(kind, inputs=lambda D, K: {"w": strategies.signals(D)}, **sizes):
    def register(check):
        id = check.__name__.replace("_", "-")
        CONJECTURES[id] = claim(id, statement=check.__doc__, place=kind, inputs=inputs, sizes=sizes)(check)
        return CONJECTURES[id]

    return register


def norm(w, K, **options):
    return induced_norm(w, K, **options).value


def moduli(w):
    return np.abs(np.fft.fftn(w, norm="ortho"))


def below(left, right):
    return at_most(left, right, tol=TOL)


@conjecture("comb", K=(2, None))
def k_times_norm_grows(w, K):
    """(K - 1) R_{K-1} <= K R_K."""
    return below((K - 1) * norm(w, K - 1), K * norm(w, K))


@conjecture("comb, at two large sizes only", K=(2, None))
def a_power_of_k_times_norm_grows(w, K):
    """(K - 1)^2.5 R_{K-1} <= K^2.5 R_K."""
    return below((K - 1) ** 2.5 * norm(w, K - 1), K**2.5 * norm(w, K))


@conjecture("comb, with no slack to follow", lambda D: {"w": strategies.signals(D)})
def uncertainty_for_odd_lengths(w, D):
    """For odd D > 9, the supports of w and of its spectrum have more than D entries together."""
    if D % 2 == 0 or D <= 9 or not w.any() or np.ptp(np.abs(w[w != 0])) > 0:
        return True
    return np.count_nonzero(w) + np.count_nonzero(moduli(w) > 1e-12 * moduli(w).max()) > D


@conjecture("small pattern", K=(3, None))
def diminishing_returns(w, K):
    """R_K is convex in K."""
    return below(2 * norm(w, K - 1), norm(w, K - 2) + norm(w, K))


@conjecture("small pattern")
def signs_only_add_cost(w, K):
    """R_K(|w|) <= 1.1 R_K(w)."""
    return below(norm(np.abs(w), K), 1.1 * norm(w, K))


@conjecture("periodic")
def sorting_saves(w, K):
    """Sorting the entries raises R_K by at most 60%."""
    return below(norm(np.sort(w), K), 1.6 * norm(w, K))


@conjecture(
    "flat spectrum",
    lambda D, K: {"w": strategies.signals(D).map(lambda w: np.where(w > 0, 1.0, -1.0))},
    D=(7, None),
    K=(4, None),
)
def signs_are_never_flat(w, D, K):
    """A vector of more than 6 signs costs at most 99.7% of Lemma 7's l2 upper bound, once K >= 4."""
    return below(norm(w, K), 0.997 * 2 * D)


@conjecture("wave", D=(5, None), K=(2, None))
def varying_signals_miss_the_l2_bound(w, D, K):
    """For odd D and w of mean zero, R_K is more than 0.6% above Lemma 7's l2 lower bound."""
    w = w - w.mean()
    if D % 2 == 0 or np.abs(w).max() < 1e-6:
        return vacuous("D is even, or w is constant")
    return below(1.006 * 2 * math.sqrt(D / K) * np.linalg.norm(w), norm(w, K))


@conjecture("lower bounds", D=(3, 6))
def the_better_lower_bound_is_close(w, D, K):
    """R_K is within 13% of the larger of Lemma 7's two lower bounds."""
    return below(norm(w, K), 1.13 * max(2 * moduli(w).sum(), 2 * math.sqrt(D / K) * np.linalg.norm(w)))


@conjecture("smooth, narrow margin, rational", lambda K: {"a": strategies.exact_kernels(K)}, K=(6, 8))
def lag_one_is_bounded(a, K):
    """Lag 1 of an autocorrelation is at most 0.995 cos(pi / (K + 1)) of lag 0."""
    a = np.array(a, dtype=float)
    return below(a[1:] @ a[:-1], 0.995 * math.cos(math.pi / (K + 1)) * (a @ a))


@conjecture("pair", lambda D, K: {"a": strategies.signals(D), "b": strategies.signals(D)})
def product_of_entries(a, b, K):
    """R_K(a b) <= 1.6 max|a| R_K(b), for the entrywise product."""
    return below(norm(a * b, K), 1.6 * np.abs(a).max() * norm(b, K))


@conjecture(
    "a drawn number beside the signal", lambda D, K: {"w": strategies.signals(D), "place": st.integers(0, D - 1)}
)
def erasing_an_entry(w, K, place):
    """Setting one entry to zero raises R_K by at most 50%."""
    return below(norm(w * (np.arange(len(w)) != place), K), 1.5 * norm(w, K))


@conjecture("mapped and filtered", lambda D, K: {"w": strategies.signals(D).map(np.abs).filter(np.any)}, K=(2, None))
def a_tap_saves_little_on_positive_signals(w, K):
    """For w >= 0 and K > 2, the last tap saves at most 25%."""
    return below(0.75 * norm(w, K - 1), norm(w, K)) if K > 2 else vacuous("K = 2")


@conjecture("equation", K=(2, None))
def mirrored_tail(w, D, K):
    """If w has at most two non-zero entries, the K-th tap saves nothing once K > 3D/4."""
    if np.count_nonzero(w) > 2 or 4 * K <= 3 * D:
        return vacuous("w is dense, or K is small")
    return equal(norm(w, K - 1), norm(w, K), tol=TOL)


@conjecture(
    "several input channels", lambda D, K, R: {"W": strategies.multichannel_signals(R, D)}, K=(2, None), R=(2, None)
)
def k_times_norm_grows_with_channels(W, K):
    """(K - 1)^2 R_{K-1}(W) <= K^2 R_K(W)."""
    return below((K - 1) ** 2 * norm(W, K - 1, channel_axis=0), K**2 * norm(W, K, channel_axis=0))


@conjecture("several input channels", lambda D, K, R: {"W": strategies.multichannel_signals(R, D)}, R=(2, None))
def channels_add_in_squares(W, K):
    """R_K(W) is within 70% of the root of the sum of the squared norms of its channels."""
    apart = math.hypot(*(norm(w, K) for w in W))
    return below(norm(W, K, channel_axis=0), 1.7 * apart)


@conjecture("image", lambda D1, K1, D2, K2: {"w": strategies.signals(D1, D2)}, K1=(2, None), K2=(2, None))
def the_axes_help_each_other_little(w, K1, K2):
    """Growing both sides of the kernel saves at most 1.3 times what growing each alone promises."""
    small, rows, columns, large = (norm(w, (K1 - i, K2 - j)) for i, j in ((1, 1), (0, 1), (1, 0), (0, 0)))
    return below(rows * columns, 1.3 * small * large)


@conjecture(
    "image", lambda D1, K1, D2, K2: {"w": strategies.signals(D1, D2)}, D1=(3, None), D2=(3, None), K1=(2, 2), K2=(2, 2)
)
def one_channel_is_nearly_enough(w, K1, K2):
    """With a 2 x 2 kernel, the best single channel found is within 5% of the SDP."""
    found = induced_norm(w, (K1, K2))
    return below(found.network(channels=1).cost, 1.05 * found.value)


@conjecture("scale", D=(2, None))
def the_norm_squared_is_bounded(w, D, K):
    """R_K(w) <= 2 sqrt(D) (|w|^2 + 0.24), which forgets that |w| can be 1/2."""
    return below(norm(w, K), 2 * math.sqrt(D) * (w @ w + 0.24))
