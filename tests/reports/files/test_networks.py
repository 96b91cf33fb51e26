import io
from pathlib import Path

import numpy as np
import pytest

from numerics import Network
from reports.files.networks import network_bytes, stored_network

SAMPLES = Path(__file__).parents[2] / "samples"


def arrays_of(source):
    with np.load(source) as arrays:
        return dict(arrays)


@pytest.mark.parametrize(("version", "bias"), [(1, 0), (2, 0), (3, -2.5)])
def test_every_version_opens_whole(version, bias):
    path = SAMPLES / f"network-v{version}.npz"
    arrays = arrays_of(path)
    network = stored_network(path, arrays)
    assert network.bias == bias
    assert np.array_equal(network.conv, arrays["conv"])
    assert np.array_equal(network.linear, arrays["linear"])


def test_what_is_written_is_the_newest_sample():
    path = SAMPLES / "network-v3.npz"
    sample = arrays_of(path)
    written = arrays_of(io.BytesIO(network_bytes(stored_network(path, sample))))
    assert {k: v.tolist() for k, v in written.items()} == {k: v.tolist() for k, v in sample.items()}


def test_version_3_without_its_bias_is_refused():
    path = SAMPLES / "network-v3.npz"
    sample = arrays_of(path)
    del sample["bias"]
    with pytest.raises(ValueError, match="has no bias"):
        stored_network(path, sample)


def test_a_pool_outputs_and_both_biases_are_kept():
    rng, pool = np.random.default_rng(0), [2, [(0, 2, 3), (1, 4, 3)]]
    conv, linear, x = rng.normal(size=(2, 1, 2, 2)), rng.normal(size=(3, 2, 2, 2)), rng.normal(size=(1, 5, 4))
    network = Network(conv, linear, bias=[1, 2, 3], conv_bias=[4, 5], shape=(5, 4), pool=pool)
    opened = stored_network(Path("n.npz"), arrays_of(io.BytesIO(network_bytes(network))))
    assert opened.architecture == network.architecture
    assert np.array_equal(opened(x), network(x))


@pytest.mark.parametrize("rows", [[[0, 0, 1]], [[0.0, 0, 1, 1]], [[7, 0, 1, 1]], [[0, 0, 99, 1]], 2])
def test_a_damaged_pool_is_refused(rows):
    path = SAMPLES / "network-v3.npz"
    with pytest.raises(ValueError, match=r"network-v3\.npz: pool"):
        stored_network(path, arrays_of(path) | {"pool": np.array(rows)})
