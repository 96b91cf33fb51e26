"""What a report shows besides its claims. Each function fills the field of `Report` that bears its name."""

import importlib.util

import numpy as np

from reports.checking.profiles import THOROUGH, Profile
from reports.records.findings import Findings
from reports.records.report import Approach, NormCurve, RootPairing


def findings(profile: Profile, seed: int) -> Findings:
    from reports.findings import gather

    return gather(seed, profile.name == THOROUGH.name)


def pairing(profile: Profile, seed: int) -> RootPairing:
    """Merge two kernels that share the factor 1 + x + x^2, so that there are roots on the circle and off it."""
    from reports.views.merge_plot import root_counts
    from theory import merge_kernels

    a, b = (np.convolve([1, 1, 1], rest).tolist() for rest in ([2, 1, 0, 1], [0, 1, -2, 1]))
    factor = merge_kernels(a, b, digits=15)
    return RootPairing(
        a=a,
        b=b,
        c=[round(float(tap), 3) for tap in factor.taps],
        roots=root_counts(factor),
    )


def norm_curve(profile: Profile, seed: int) -> NormCurve:
    """Solve for a predictor with two strong frequencies, on which each of the four bounds is the best for some K."""
    from numerics import induced_norm
    from numerics.closed_forms import norm_bounds

    angle = 2 * np.pi * np.arange(24) / 24
    w = np.cos(2 * angle) + 0.5 * np.sin(7 * angle) + 0.4 * (angle == 0)
    sizes = range(1, len(w) + 1)
    bounds = [norm_bounds(w, K) for K in sizes]
    names = ("l2_lower", "l2_upper", "l1_lower", "l1_upper")
    return NormCurve(
        w=w.tolist(),
        norm=[float(induced_norm(w, K).value) for K in sizes],
        **{name: [float(getattr(bound, name)) for bound in bounds] for name in names},
    )


def approach(profile: Profile, seed: int) -> Approach | None:
    """Train one small network toward the max-margin limit, if the training extra is installed."""
    if not all(importlib.util.find_spec(module) for module in ("torch", "sklearn")):
        return None
    from reports.reproduce.approach import small_approach

    run = small_approach(seed)
    kept = np.flatnonzero(np.isfinite(run.log10_loss) & np.isfinite(run.weight_norm))
    return Approach(
        log10_loss=np.round(np.asarray(run.log10_loss)[kept], 4).tolist(),
        weight_norm=np.round(np.asarray(run.weight_norm)[kept], 6).tolist(),
        optimum=float(run.optimum),
        caption=run.caption,
    )
