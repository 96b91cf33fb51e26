import numpy as np
import pytest
from hypothesis import given

from tests.numerics.geometries import architectures, patch_tensor
from theory import InvalidInput
from theory.architecture import Architecture


@given(architectures(most_inputs=1))
def test_the_tables_follow_the_definition(net):
    reads = patch_tensor(net) > 0
    np.testing.assert_array_equal(net.patches(), np.where(reads.any(axis=2), reads.argmax(axis=2), -1))
    np.testing.assert_array_equal(net.coverage().ravel(), reads.sum(axis=(0, 1)))
    assert Architecture.of(net.shape, net.kernel_size, **net.keywords) == net


@pytest.mark.parametrize(
    ("spatial", "padding", "zeros", "positions"),
    [
        ((7,), "circular", [(0, 0)], (4,)),
        ((7,), "Valid", [(0, 0)], (2,)),
        ((7,), "same", [(1, 2)], (4,)),
        ((7,), "full", [(3, 3)], (5,)),
        ((7,), (0, 2), [(0, 2)], (3,)),
        ((7, 8), (0, 2), [(0, 0), (2, 2)], (2, 5)),
        ((7, 8), np.array([[0, 2], [1, 0]]), [(0, 2), (1, 0)], (3, 3)),
        ((7, 8), [1, (0, 2)], [(1, 1), (0, 2)], (3, 4)),
    ],
)
def test_each_way_to_give_padding(spatial, padding, zeros, positions):
    net = Architecture.of((1, *spatial), 4, padding, stride=2)
    assert (list(net.zeros), net.positions) == (zeros, positions)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"padding": "reflect"}, "padding='reflect' is not known"),
        ({"padding": -1}, "padding=-1"),
        ({"padding": 0.5}, "padding=0.5"),
        ({"padding": (1, 2, 3)}, "does not fit 2 spatial axes"),
        ({"padding": 2**40}, "padding=.* limit"),
        ({"stride": 0}, "stride=0"),
        ({"stride": (1,)}, "stride=.* each axis"),
        ({"dilation": 2**40}, "dilation=.* limit"),
        ({"dilation": 3, "padding": "valid"}, r"dilation=\(3, 3\) spans \(7, 7\)"),
        ({"kernel_size": 6}, "kernel_size=.* must not exceed"),
        ({"shape": (1,) * 40, "kernel_size": 1}, "39 spatial axes"),
    ],
)
def test_impossible_geometry_names_its_argument(change, message):
    with pytest.raises(InvalidInput, match=message):
        Architecture.of(**{"shape": (1, 5, 6), "kernel_size": 3} | change)
