"""The induced norm's public results, against a splitting method on the nuclear norm and against their definitions."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

import numerics
import theory
from numerics.arrays import Array
from reports.checking.comparisons import at_most, equal
from reports.checking.model import claim
from reports.library.definitions import (
    CASES,
    EXAMPLES,
    MUTANTS,
    cost_of,
    dual_norm_of,
    gaussian,
    keywords,
    norm_of,
    patch_tensor,
    predictor_of,
    reference,
)
from reports.records.report import Comparison
from theory.architecture import Shape

PLACE = "The induced norm, in the library"

_TOL = 1e-10  # what the solver is asked for
_VALUE = 1e-8  # ten times the reference's own gap
_ROOT = 3e-5  # a gradient or a minimiser is fixed only to about the root of a gap
_SDP = 2e-6  # twice the default tolerance, which CVXPY's solvers are left at


@claim(
    "self-norm",
    place=PLACE,
    statement="The value and both ends of the bracket are the least nuclear norm's, and the dual point, the gradient "
    "and the network attain it.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def norm(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    w, value, gradient = reference(case)
    result = numerics.induced_norm(np.moveaxis(w, 0, -1), **keywords(case, channel_axis=-1), tol=_TOL)
    yield equal([result.value * fault, float(result), result.lower, result.upper], value, "the bracket", tol=_VALUE)
    yield equal(np.moveaxis(result.predictor, -1, 0), w, "predictor")
    yield equal(dual_norm_of(case, result.dual), 0.5, "the dual point is feasible")
    yield equal(2 * np.vdot(result.dual, w), result.lower, "the dual point gives the lower end")
    yield equal(np.moveaxis(result.gradient, -1, 0), gradient, "gradient", tol=_ROOT)
    yield equal(np.moveaxis(result.gradient, -1, 0), 2 * result.dual, "the gradient is twice the dual point")
    yield equal(result.kernel_size, CASES[case][1], "kernel_size")
    network = result.network()
    yield equal(predictor_of(case, network.conv, network.linear), w, "the network realises w")
    yield equal(cost_of(network.conv, network.linear), value, "the network's cost", tol=_VALUE)


def _badly_conditioned(kind: str, shape: Shape) -> Array:
    """Return a predictor whose spectrum or whose input channels span many orders of magnitude."""
    places = np.arange(math.prod(shape)).reshape(shape)
    if kind == "smooth":
        return 1 / (1.0 + places)
    if kind == "nearly constant":
        return 0.1 + 1e-13 * gaussian(*shape)
    return gaussian(*shape) * 1e-15 ** (places / places.size)


@claim(
    "self-norm-rounding",
    place=PLACE,
    statement="On badly conditioned predictors, the brackets of the solver and of Lemma 7 meet the one that a "
    "certificate proves, with no tolerance, and the network still realises the predictor.",
    examples=[
        {"case": "signal", "kind": "smooth"},
        {"case": "image", "kind": "graded"},
        {"case": "pointwise", "kind": "smooth"},
        {"case": "full size", "kind": "nearly constant"},
        {"case": "valid", "kind": "nearly constant"},
        {"case": "zeros after", "kind": "graded"},
    ],
    mutants=MUTANTS,
)
def norm_rounding(case: str, kind: str, fault: float = 1.0) -> Iterator[Comparison]:
    shape, kernel, options, *_ = CASES[case]
    w = _badly_conditioned(kind, shape)
    result = numerics.induced_norm(w, **keywords(case), tol=1e-12)
    proof = theory.check_certificate(result.certificate())
    brackets = {"induced_norm": (result.lower * fault, result.upper)}
    if not options:
        bounds = numerics.norm_bounds(w, kernel, channel_axis=0)
        brackets["norm_bounds"] = bounds.lower, bounds.upper
    for name, (lower, upper) in brackets.items():
        yield at_most(Fraction(lower), Fraction(proof.upper), f"{name}: the lower end")
        yield at_most(Fraction(proof.lower), Fraction(upper), f"{name}: the upper end")
    network = result.network()
    yield equal(predictor_of(case, network.conv, network.linear), w, "the network realises w")
    yield equal(cost_of(network.conv, network.linear), result.value, "the network's cost")


@claim(
    "self-large-kernel",
    place=PLACE,
    statement="At a kernel that is solved on a few channels, the network and the dual point bracket the value.",
    examples=[{"side": 26, "taps": 22}],
    mutants=MUTANTS,
)
def large_kernel(side: int, taps: int, fault: float = 1.0) -> Iterator[Comparison]:
    w = gaussian(side, side)
    result = numerics.induced_norm(w, taps, tol=_ROOT / 3)
    network = result.network()
    spectra = np.fft.fft2(network.conv[:, 0], w.shape) * np.fft.fft2(network.linear)
    shifts = [np.roll(result.dual[0], np.negative(tap), (0, 1)) for tap in np.ndindex(taps, taps)]
    patches = np.reshape(shifts, (taps * taps, -1))
    lower = 2 * side * np.vdot(result.dual, w) / math.sqrt(np.linalg.eigvalsh(patches @ patches.T)[-1])
    yield equal(np.fft.ifft2(spectra.sum(axis=0)).real / side, w, "the network realises w")
    yield equal([lower, cost_of(network.conv, network.linear)], result.value * fault, "the witnesses", tol=_ROOT)


@claim(
    "self-closed-forms",
    place=PLACE,
    statement="The closed forms are the least nuclear norm, and the bounds are Lemma 7's formulas.",
    examples=[{}],
    mutants=MUTANTS,
)
def closed_forms(fault: float = 1.0) -> Iterator[Comparison]:
    for case, formula in (("pointwise", numerics.pointwise_norm), ("full size", numerics.full_kernel_norm)):
        w, value, _ = reference(case)
        yield equal(formula(w, channel_axis=0) * fault, value, formula.__name__, tol=_VALUE)
    w = gaussian(1, 7)
    yield equal(numerics.two_tap_norm(w[0]), norm_of("two taps", w)[0], "two_tap_norm", tol=_VALUE)
    for case, period in (("signal", 3), ("two taps", 1)):
        (_, size), (taps,), *_ = CASES[case]
        pattern = gaussian(period)
        found = numerics.patterned_norm(pattern, size // period, taps, tol=_TOL)
        yield equal(found, norm_of(case, np.resize(pattern, (1, size)))[0], "patterned_norm", tol=_VALUE)
    length = 2 * math.sqrt(7) * np.linalg.norm(w)
    fourier = 2 * np.abs(np.exp(2j * np.pi * np.outer(range(7), range(7)) / 7) @ w[0]).sum() / math.sqrt(7)
    for ceiling, blocks in ((True, 4), (False, 3.5)):
        bounds = numerics.norm_bounds(w[0], 2, ceiling=ceiling)
        lower, upper = (length / math.sqrt(2), fourier), (length, math.sqrt(blocks) * fourier)
        yield equal([bounds.l2_lower, bounds.l1_lower, bounds.lower], [*lower, max(lower)], "the lower bounds")
        yield equal([bounds.l2_upper, bounds.l1_upper, bounds.upper], [*upper, min(upper)], "the upper bounds")


@claim(
    "self-sdp",
    place=PLACE,
    statement="The SDP and its dual give the least nuclear norm, with a feasible matrix and a feasible dual point.",
    examples=[{"case": case} for case in ("signal", "zeros after")],
    mutants=MUTANTS,
)
def sdp(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    w, value, _ = reference(case)
    yield equal(numerics.induced_norm(w, **keywords(case), method="sdp").value * fault, value, "method", tol=_SDP)
    for solve in (numerics.solve_sdp, numerics.solve_sdp_dual):
        found, name = solve(w, **keywords(case)), solve.__name__
        factor = np.hstack([layer.reshape(len(layer), -1) for layer in (found.conv, found.linear)])
        yield equal([found.lower, found.value, found.upper], value, f"{name}: the bracket", tol=_SDP)
        yield equal(predictor_of(case, found.conv, found.linear), w, f"{name}: the network")
        yield equal(found.matrix, factor.T @ factor, f"{name}: the matrix")
        yield equal(np.trace(found.matrix), found.upper, f"{name}: its trace")
        yield equal([dual_norm_of(case, found.dual), np.vdot(found.dual, w) / found.lower], 0.5, f"{name}: the dual")
        yield at_most(found.residual, _SDP, f"{name}: the residual")
        if found.solver_matrix is not None:
            yield equal(np.trace(found.solver_matrix), value, f"{name}: the solver's matrix", tol=_SDP)
            taps = found.conv[0].size
            realised = np.tensordot(found.solver_matrix[:taps, taps:], patch_tensor(case))
            missed = np.linalg.norm(realised - w.ravel()) / np.linalg.norm(w)
            yield equal(found.residual, missed, f"{name}: the residual is that matrix's", tol=1e-13, scale=1)
        if case == "signal":
            one = found.one_channel_network()
            yield equal(predictor_of(case, one.conv, one.linear), w, f"{name}: one channel")
            yield equal(cost_of(one.conv, one.linear), value, f"{name}: one channel's cost", tol=_SDP)


@claim(
    "self-dual-norm-and-prox",
    place=PLACE,
    statement=r"The dual norm is that of the patches. The prox takes $w + t\,\nabla\|w\|$ back to $w$, and is zero "
    "once the step passes the dual norm.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def dual_norm_and_prox(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    w, _, gradient = reference(case)
    yield equal(numerics.dual_norm(w, **keywords(case)), dual_norm_of(case, w), "dual_norm")
    yield equal(numerics.prox(w + gradient / 8, step=1 / 8, **keywords(case)) * fault, w, "prox", tol=_ROOT)
    past = dual_norm_of(case, w) * (1 + 1e-12)
    yield equal(np.count_nonzero(numerics.prox(w, step=past, **keywords(case))), 0, "the prox past the dual norm")


@claim(
    "self-norm-expression",
    place=PLACE,
    statement="The CVXPY expression has the least nuclear norm as its value, and as its least value in a problem.",
    examples=[{"case": case} for case in ("image", "valid")],
    mutants=MUTANTS,
)
def norm_expression(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    import cvxpy as cp

    w, value, _ = reference(case)
    variable, bound = cp.Variable(w.size), cp.Variable()
    expression = numerics.norm_expression(cp.reshape(variable, w.shape, order="C"), **keywords(case))
    problem = cp.Problem(cp.Minimize(bound), [expression <= bound, variable == w.ravel()])
    least = problem.solve("CLARABEL", canon_backend=cp.SCIPY_CANON_BACKEND)
    yield equal([least * fault, float(expression.value)], value, tol=_SDP)
