"""The smallest 2-D counterexample in floating point, for its picture."""

from numerics.arrays import balanced
from numerics.network import Network
from reports.records.findings import Counterexample, DrawnNetwork
from theory.counterexamples.one_channel import CROSS
from theory.counterexamples.radicals import ExactNetwork
from theory.counterexamples.witnesses import separation


def counterexample() -> Counterexample:
    """Return the 3x3 image with its optimal networks of one channel and of two."""
    stored = separation(CROSS)
    return Counterexample(stored.image.astype(float).tolist(), _drawn(stored.one_channel), _drawn(stored.two_channels))


def _drawn(exact: ExactNetwork) -> DrawnNetwork:
    network = Network(*balanced(exact.conv.astype(float), exact.linear.astype(float)))
    formula = str(exact.cost).replace("*sqrt(", "√").replace(")", "")
    return DrawnNetwork(network.conv[:, 0].tolist(), network.linear.tolist(), network.cost, formula)
