import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from numerics import sdp
from numerics.network import Network
from numerics.sdp import solve_sdp, solve_sdp_dual
from theory.errors import NotConverged

PROGRAMS = pytest.mark.parametrize("solve", [solve_sdp, solve_sdp_dual])
TIME = np.arange(16) / 16
DEGENERATE = {
    "smooth": np.exp(-60 * (TIME - 0.5) ** 2),
    "constant": np.ones(16),
    "impulse": np.eye(16)[3],
    "tone": np.cos(4 * np.pi * TIME),
    "tone-and-dust": np.cos(2 * np.pi * TIME) + 1e-7 * np.sin(np.arange(16) ** 2),
    "zero-mean": TIME - TIME.mean(),
    "tiny": 1e-150 * TIME,
    "huge": 1e150 * TIME,
    "zero": np.zeros(16),
}


def assert_brackets(solution, w, tol=1e-6):
    """Check from the definitions that both witnesses are feasible and give the bounds stated. w is (R, *spatial)."""
    network, axes = Network(solution.conv, solution.linear), tuple(range(1, w.ndim))
    taps = np.ndindex(network.kernel_size)
    shifts = np.concatenate([np.roll(solution.dual, np.negative(tap), axes).reshape(len(w), -1) for tap in taps])
    assert np.abs(network.predictor - w).max() <= 1e-12 * np.abs(w).max()
    assert np.linalg.norm(shifts, 2) <= math.sqrt(w[0].size) * (1 + 1e-12)
    assert [network.cost, np.trace(solution.matrix)] == pytest.approx([solution.upper] * 2, rel=1e-12, abs=0)
    assert 2 * np.vdot(solution.dual, w) == pytest.approx(solution.lower, rel=1e-12, abs=0)
    assert 0 <= solution.upper - solution.lower <= tol * solution.upper


@PROGRAMS
def test_the_stored_cases(solve, cases):
    for case in json.loads((cases / "induced_norm.json").read_text()):
        solution = solve(case["w"], case["kernel_size"], channel_axis=case["channel_axis"], tol=1e-7)
        assert solution.value == pytest.approx(case["value"], rel=2e-7), case["name"]


@PROGRAMS
@settings(max_examples=30)
@given(data=st.data())
def test_every_shape_is_bracketed(solve, data):
    spatial = data.draw(array_shapes(max_side=6).filter(lambda shape: math.prod(shape) <= 8))
    w = data.draw(arrays(np.float64, (data.draw(st.integers(1, 2)), *spatial), elements=st.integers(-9, 9)))
    kernel = [data.draw(st.integers(1, size)) for size in spatial]
    assert_brackets(solve(w, kernel, channel_axis=0), w)


@PROGRAMS
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_input_meets_the_default_tolerance(solve, name):
    assert_brackets(solve(DEGENERATE[name], 5), DEGENERATE[name][None])


@PROGRAMS
@pytest.mark.parametrize("solver", ["scs", "CLARABEL"])
def test_the_solver_named_is_the_one_used(solve, solver):
    solution = solve([1, 2, -4, 0, 3], 3, solver=solver)
    assert (solution.program, solution.solver) == ("primal" if solve is solve_sdp else "dual", solver.upper())
    assert pickle.loads(pickle.dumps(solution)).value == solution.value
    assert solution.residual < 1e-6


def test_a_stalled_solver_is_reported_or_replaced():
    w = np.exp(-60 * (np.arange(25) / 24 - 0.5) ** 2)
    solution = solve_sdp(w, 8, tol=1e-8)
    assert (solution.program, solution.solver) == ("dual", "CLARABEL")
    assert_brackets(solution, w[None], 1e-8)
    with pytest.raises(NotConverged, match="SCS on the primal") as caught:
        solve_sdp(w, 8, tol=1e-8, solver="SCS")
    assert caught.value.lower <= solution.value <= caught.value.upper


def test_a_wrong_answer_called_optimal_gives_a_wide_but_true_bracket(monkeypatch):
    w = [1, 2, -4, 0, 3]
    value, honest = solve_sdp(w, 3).value, sdp._answers

    def lying(*arguments):
        for status, answer in honest(*arguments):
            yield status, answer._replace(corner=answer.corner / 2, z=2 * answer.z)

    monkeypatch.setattr(sdp, "_answers", lying)
    with pytest.raises(NotConverged, match="optimal") as caught:
        solve_sdp(w, 3)
    assert caught.value.lower <= value * (1 + 1e-8) < caught.value.upper


@pytest.mark.parametrize(
    ("w", "kernel"),
    [*((w, 5) for w in DEGENERATE.values()), (TIME, 1), (TIME[:6], 6), (TIME.reshape(4, 4) ** 2, (3, 1))],
    ids=[*DEGENERATE, "K=1", "K=D", "image"],
)
def test_one_channel_attains_the_sdp(w, kernel):
    solution = solve_sdp(w, kernel)
    network = solution.one_channel_network()
    assert network.channels == 1
    assert np.abs(network.predictor - w).max() <= 1e-12 * np.abs(w).max()
    assert solution.lower * (1 - 1e-12) <= network.cost <= solution.upper * (1 + 1e-12)


@pytest.mark.parametrize("channel_axis", [None, 0])
def test_theorem_4_is_refused_where_it_is_false(channel_axis):
    with pytest.raises(ValueError, match="one input channel and a kernel along one axis"):
        solve_sdp(np.eye(3), 2, channel_axis=channel_axis).one_channel_network()


@PROGRAMS
@pytest.mark.parametrize(
    ("w", "kernel", "options", "message"),
    [
        (np.ones(1200), 2, {}, "1202, past the limit of 1200"),
        (np.ones(200), 150, {"solver": "CLARABEL"}, "name solver='SCS'"),
        ([1, 2], 1, {"solver": "MOSEK"}, "solver='MOSEK'"),
        ([1, 2], 1, {"tol": math.nan}, "tol=nan"),
        ([1, 2], 3, {}, "must not exceed"),
        ([1, math.inf], 1, {}, "finite"),
        ([1e308] * 4, 2, {}, "past the range of float64"),
    ],
)
def test_bad_input_is_named(solve, w, kernel, options, message):
    with pytest.raises(ValueError, match=message):
        solve(w, kernel, **options)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_inside_scs_reaches_the_program():
    script = """
import os, signal, threading, numpy, scs, numerics
solve = scs.SCS.solve
def interrupted(self, *arguments, **options):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    return solve(self, *arguments, **options)
scs.SCS.solve = interrupted
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    numerics.solve_sdp(numpy.random.default_rng(0).normal(size=300), 16, tol=1e-12, solver="SCS")
except KeyboardInterrupt:
    print("KeyboardInterrupt")
"""
    assert "KeyboardInterrupt" in subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
