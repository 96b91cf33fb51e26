from collections import deque

import numpy as np
import pytest
from scipy import sparse

import numerics
from numerics.arrays import real_array

ROW = np.ma.array([1.0, 99.0], mask=[False, True])


def as_objects(*items):
    array = np.empty(len(items), dtype=object)
    array[:] = items
    return array


@pytest.mark.parametrize(
    "value",
    [ROW, [ROW, ROW], ([[1, 2], ROW],), deque([ROW]), [1.0, np.ma.masked], as_objects(1.0, np.ma.masked)],
    ids=["alone", "list", "nested", "deque", "constant", "objects"],
)
def test_masked_entries_are_refused_at_any_depth(value):
    with pytest.raises(numerics.InvalidInput, match="w has masked entries"):
        real_array("w", value)


def test_a_bank_of_kernels_with_masked_entries_is_refused():
    with pytest.raises(numerics.InvalidInput, match="conv has masked entries"):
        numerics.merge_channels([[ROW], [ROW]])


def test_a_mask_that_hides_nothing_is_accepted():
    assert real_array("w", [np.ma.array([1, 2]), np.ma.array([3, 4], mask=False)]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, lambda x: list(sparse.csr_matrix(x))])
def test_sparse_samples_are_named(kind):
    with pytest.raises(numerics.InvalidInput, match=r"sparse, so make it dense with \.toarray"):
        numerics.max_margin(kind(np.eye(2)), [1, -1], 1)


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(numerics.InvalidInput, match="rectangular"):
        real_array("w", endless)


def test_a_list_of_tensors_is_read_like_one_tensor():
    torch = pytest.importorskip("torch")
    rows = [torch.ones(2, requires_grad=True), torch.ones(2, dtype=torch.bfloat16)]
    assert real_array("w", rows).tolist() == [[1, 1], [1, 1]]
