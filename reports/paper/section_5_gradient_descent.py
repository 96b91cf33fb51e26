"""Section 5: what gradient descent finds, on scikit-learn's 8x8 digits."""

from collections.abc import Iterator

import numpy as np

import numerics
from reports import Comparison, at_most, claim, equal, label
from reports.paper.support.training_runs import (
    NEEDS,
    PAPERS_START,
    SAME,
    SMALL_START,
    TRIALS,
    descend,
    digits,
    induced_norms,
    seeds,
)
from theory.architecture import Shape
from training.engine.runs import Runs
from training.engine.settings import Mode

# At C = R one trial in ten ends 6% or more above the rest. That moves a median of 15 past SAME at one seed in 130.
STEADY_TRIALS = 45
# What "quite accurate" is taken to mean: less than the differences across C that the paper's Table 1 calls minimal.
ACCURATE = 0.01
# Each solve is good to 1e-6, and so is a margin measured in float32.
SOLVED = 1e-5


def median_norm(runs: Runs) -> float:
    return float(np.median([norm.value for norm in induced_norms(runs)]))


@claim(
    "hypothesis-1",
    place="Hypothesis 1, in one dimension",
    statement=r"On separable 1-D data with $R$ input channels, the predictor that gradient descent learns has the same "
    r"induced norm at unit margin for every $C \ge R$.",
    evidence="empirical",
    needs=NEEDS,
    examples=lambda profile, seed: [
        {"shape": shape, "K": K, "seed": each}
        # Seed 49 is one at which a median of 15 trials failed.
        for each in [*seeds(profile, seed), *profile.pick([], [49])]
        for shape, K in (((2, 32), 2), ((1, 64), 4))
    ],
    mutants={"C = R - 1 is enough too": {"fewer": 1}, "the kernel size does not matter either": {"longer": 4}},
    repeats="hypothesis-1-2d",
    rests_on=["theorem-4", "conjecture-10"],
    notes=[
        "The paper states the hypothesis once, for any separable task, and tests it on images. There it can fail, so "
        "it counts as refuted, and this special case is not counted again.",
        f"Loss-normalised descent on 128 images of digits, read as signals. The medians of {STEADY_TRIALS} trials at "
        f"$C = R$, $2R$ and $8$ must agree within {SAME:.0%}.",
        "The typical run agrees, and not every run: those that end higher are counted with the inputs.",
    ],
)
def channels_do_not_matter(shape: Shape, K: int, seed: int, fewer: int = 0, longer: int = 1) -> Iterator[Comparison]:
    x, y = digits(tuple(shape))
    R = shape[0]
    wide = median_norm(descend(x, y, K * longer, 8, seed, trials=STEADY_TRIALS if longer == 1 else TRIALS))
    for C in (max(1, R - fewer), 2 * R):
        runs = descend(x, y, K, C, seed, trials=STEADY_TRIALS if C >= R else TRIALS)
        excess = np.array([norm.value for norm in induced_norms(runs)]) / wide - 1
        outliers = f"{np.sum(excess > SAME)} of {len(excess)} trials end over {SAME:.0%} above"
        outliers += f", the worst by {excess.max():.1%}"
        label(f"R = {R}, C = {C}: {outliers}")
        yield equal(median_norm(runs), wide, f"the medians at C = {C} and C = 8 ({outliers})", tol=SAME)


@claim(
    "weight-norm-proxy",
    place="Section 5 and Appendix E.1",
    statement=r"At unit margin, the trained weight norm is at least the induced norm of the trained predictor, which "
    r"is at least the max-margin optimum. After a small start the first two are close: "
    f"the median trial's are within {ACCURATE:.0%}.",
    evidence="empirical",
    needs=NEEDS,
    examples=lambda profile, seed: [
        {"shape": shape, "K": K, "C": C, "mode": mode, "start": start, "seed": each}
        for each in seeds(profile, seed)
        for shape, K, C, mode, start in (
            ((2, 32), 1, 2, "normalised", SMALL_START),
            ((1, 8, 8), 3, 2, "protocol", PAPERS_START),
            ((1, 8, 8), 8, 1, "protocol", PAPERS_START),
            ((1, 8, 8), 3, 8, "normalised", 1.0),
        )
    ],
    mutants={
        "the weight norm equals the induced norm": {"exact": True},
        "induced norm 1% larger": {"norm_factor": 1.01},
        "optimum 1% larger": {"optimum_factor": 1.01},
        "close after a start of any size": {"small": 1.0},
    },
    rests_on=["theorem-4"],
    notes=[
        "The paper reports the first of the three in place of the second. Its footnote 4 calls that quite accurate, "
        "and gives no figure, so the bound here is ours. A start of torch's default size misses it."
    ],
)
def weight_norm_bounds_the_induced_norm(
    shape: Shape,
    K: int,
    C: int,
    mode: Mode,
    start: float,
    seed: int,
    exact: bool = False,
    norm_factor: float = 1.0,
    optimum_factor: float = 1.0,
    small: float = PAPERS_START,
) -> Iterator[Comparison]:
    x, y = digits(tuple(shape))
    runs = descend(x, y, K, C, seed, mode, start)
    norms = np.array([norm.value for norm in induced_norms(runs)])
    optimum = numerics.max_margin(x, y, K, channel_axis=1).value
    relation = equal if exact else at_most
    yield relation(norm_factor * norms, runs.weight_norm, "induced norm against weight norm", tol=SOLVED)
    yield at_most(optimum_factor * optimum, norms, "optimum against induced norm", tol=SOLVED)
    if start <= small:
        excess = runs.weight_norm / norms - 1
        yield at_most(
            float(np.median(excess)), ACCURATE, f"the median excess (the worst is {excess.max():.1%})", scale=1
        )
