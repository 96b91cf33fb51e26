"""The definitions that the Coq statements use give the predictor and the cost of `numerics.Network`."""

import math
import shutil
import subprocess
from functools import reduce
from importlib.resources import files

import numpy as np
import pytest

from numerics import Network
from theory.architecture import Architecture

pytestmark = pytest.mark.skipif(
    shutil.which("coqc") is None,
    reason="needs Coq: apt-get install coq libcoq-mathcomp-{real-closed,algebra-tactics,zify,field}",
)

SOURCES = ("statements/Definitions.v", "proofs/Evaluation.v")
ROUNDING = 1e-9  # sqrt(D) times the predictor is an integer below 1000, up to the FFT's rounding
TIME_LIMIT = 300  # seconds; an idle core needs about two

# Each is (C, R, spatial shape, kernel shape, keywords).
EXAMPLES = {
    "signal": (1, 1, (5,), (3,), {}),
    "channels": (3, 2, (6,), (2,), {}),
    "full_kernel": (2, 1, (4,), (4,), {}),
    "image": (2, 2, (3, 4), (2, 3), {}),
    "strided_dilated": (2, 2, (7,), (3,), {"stride": 3, "dilation": 2}),
    "valid": (2, 1, (5,), (2,), {"padding": "valid"}),
    "same": (1, 2, (5,), (4,), {"padding": "same"}),
    "full": (2, 1, (3,), (3,), {"padding": "full"}),
    "padded_image": (2, 1, (4, 5), (2, 3), {"padding": ((0, 1), (2, 1)), "stride": (1, 2), "dilation": (2, 1)}),
}

PREAMBLE = """
From mathcomp Require Import all_ssreflect all_algebra.
From Convcost Require Import Definitions Evaluation.
Local Open Scope ring_scope.
"""


def network(name, flipped_axis=None):
    """Return the example with seeded integer weights, and its kernels reversed along one axis if that is given."""
    channels, inputs, shape, kernel, keywords = EXAMPLES[name]
    rng = np.random.default_rng(list(EXAMPLES).index(name))
    positions = Architecture.of((inputs, *shape), kernel, **keywords).positions
    conv, linear = rng.integers(-6, 7, (channels, inputs, *kernel)), rng.integers(-6, 7, (channels, *positions))
    return Network(conv if flipped_axis is None else np.flip(conv, 2 + flipped_axis), linear, shape=shape, **keywords)


def architecture(net):
    """Return the Coq term for the network's geometry, by the name that the statements use for it."""
    axes = list(zip(net.shape, net.kernel_size, net.stride, net.dilation, strict=True))
    if net.padding != "circular":
        layers = [f"padded {d} {k} {a} {b} {s} {t}" for (d, k, s, t), (a, b) in zip(axes, net.padding, strict=True)]
    elif max(*net.stride, *net.dilation) > 1:
        layers = [f"strided {d} {k} {s} {t}" for d, k, s, t in axes]
    else:
        return " ".join(map(str, ["circular" if len(axes) == 1 else "circular2", *net.shape, *net.kernel_size]))
    return reduce("product ({}) ({})".format, layers)


def nested(array):
    return f"[:: {'; '.join(map(nested, array))}]" if array.ndim else str(int(array))


def function(array, channel_axes):
    """Return a Coq function with the array's entries. An image's two spatial indices come as a pair."""
    names = [f"i{axis}" for axis in range(channel_axes)]
    types = [f"'I_{size}" for size in array.shape]
    binders = [f"({name} : {kind})" for name, kind in zip(names, types, strict=False)]
    *outer, last = names + (["j"] if array.ndim == channel_axes + 1 else ["j.1", "j.2"])
    row = reduce("(nth [::] {} {})".format, outer, f"{nested(array)}%Z")
    return f"(fun {' '.join(binders)} (j : {' * '.join(types[channel_axes:])}) => nth (0 : int) {row} {last})"


def listing(shape):
    return reduce("(pairs {} {})".format, [f"(ordinals {size})" for size in shape])


def script(name, net, predictor, cost, *, holds=True):
    """Return Coq's proof that `net` has this predictor and this cost or, if not `holds`, that it has neither."""
    scaled = predictor * math.sqrt(math.prod(net.shape))
    np.testing.assert_allclose(scaled, scaled.round(), rtol=0, atol=ROUNDING)
    weights = "(fun c r k => (U c r k)%:~R : F) (fun c m => (V c m)%:~R)"
    lists = f"{listing(net.kernel_size)} {listing(net.linear.shape[1:])}"
    sign = "" if holds else "~"
    return f"""
Module Example_{name}.
Definition A := {architecture(net)}.
Definition U := {function(net.conv, 2)}.
Definition V := {function(net.linear, 1)}.
Definition W := {function(scaled.round(), 1)}.
Goal forall F : rcfType, {sign} realises A {weights} (fun r d => (sqrtn {math.prod(net.shape)})^-1 * (W r d)%:~R).
Proof.
move=> F; have := realises_integers F A {listing(net.shape)} {lists} U V W.
by rewrite ?card_prod !card_ord => decide; apply/decide; vm_compute.
Qed.
Goal forall F : rcfType, {sign} cost {weights} = (Posz {round(cost)})%:~R.
Proof. by move=> F; apply/(cost_integers F {lists} U V); vm_compute. Qed.
End Example_{name}.
"""


def coqc(folder, file):
    command = ["coqc", "-q", "-w", "none", "-Q", ".", "Convcost", file]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIME_LIMIT, check=False)


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """Build the definitions in a temporary folder, and return a function that runs Coq on scripts there."""
    folder = tmp_path_factory.mktemp("coq")
    for source in SOURCES:
        (folder / source).parent.mkdir()
        (folder / source).write_bytes((files("theory") / "coq" / source).read_bytes())
        built = coqc(folder, source)
        assert built.returncode == 0, built.stderr

    def run(scripts):
        (folder / "Examples.v").write_text(PREAMBLE + "".join(scripts), encoding="utf-8")
        return coqc(folder, "Examples.v")

    return run


def test_coq_and_numerics_agree(check):
    networks = {name: network(name) for name in EXAMPLES}
    result = check(script(name, net, net.predictor, net.cost) for name, net in networks.items())
    assert result.returncode == 0, result.stderr


def test_every_example_tells_a_flipped_index_apart(check):
    result = check(
        script(f"{name}_{axis}", network(name), network(name, axis).predictor, network(name).cost + 1, holds=False)
        for name, (_, _, shape, _, _) in EXAMPLES.items()
        for axis in range(len(shape))
    )
    assert result.returncode == 0, result.stderr


def test_coq_rejects_a_flipped_index(check):
    net = network("signal")
    result = check([script("signal", net, network("signal", 0).predictor, net.cost)])
    assert result.returncode != 0
    assert "No applicable tactic" in result.stderr
