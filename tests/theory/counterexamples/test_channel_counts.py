"""The exact count of the channels that attain the SDP, against the solver and against corrupted dual points."""

import numpy as np
import pytest

from numerics import induced_norm
from theory.architecture import Architecture
from theory.counterexamples.channel_counts import WITNESSES, Witness, channels_needed, optimal_channels
from theory.counterexamples.inequalities import InvalidProof


@pytest.mark.parametrize("witness", WITNESSES, ids=lambda witness: str(witness.w))
def test_the_value_is_the_solvers_and_takes_the_stated_channels(witness):
    net = witness.architecture
    value, channels = optimal_channels(witness)
    found = induced_norm(witness.w, net.kernel_size, channel_axis=0, **net.keywords)
    expected = 3 if witness.architecture.kernel_size == (1, 3) else 2
    assert (float(value), channels) == (pytest.approx(found.value, rel=1e-6), expected)


@pytest.mark.parametrize(
    ("w", "direction"),
    [
        ((0, 1, 1, 0), (0, 1, 1, 0)),  # not optimal
        ((0, -1, -1, 0), (-1, 2, 2, -1)),  # S is negative
        ((-1, 2, 2, 0), (-1, 2, 2, -1)),  # S is singular: one channel does
        ((0, 1, 1, 1), (-1, 2, 2, -1)),  # no S
    ],
)
def test_a_dual_point_that_does_not_fit_proves_nothing(w, direction):
    with pytest.raises(InvalidProof):
        optimal_channels(Witness(Architecture.of((1, 4), 2, "valid"), (w,), (direction,)))


def test_a_witness_counts_only_in_its_own_architecture():
    w = np.array([[0.0, 1, 1, 0]])
    assert [channels_needed(w, Architecture.of((1, 4), 2, padding)) for padding in ("valid", "full")] == [2, 1]
    assert channels_needed(np.eye(5), Architecture.of((5, 5), 2)) == 3
