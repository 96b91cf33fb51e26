"""What things cost on an ordinary processor: the one table from which every choice between methods is made.

Time is counted in flops, the floating-point operations of a large matrix product. Anything slower counts as the number
of flops that take as long. The figures are rough. They are constants so that a choice, and with it a result, is the
same on every machine.
"""

import math
import os
from typing import NamedTuple

FLOPS_PER_MULTIPLY_ADD = 1.5  # inside a product of a few kernels with a matrix of patches
FLOPS_PER_GATHER = 30  # copying one entry of an array through a table of indices
FLOPS_PER_SUBSTITUTION = 40  # using one entry of a banded Cholesky factor, forwards and backwards
FLOPS_PER_FFT_ENTRY = 180  # one entry of one FFT
FLOPS_PER_ASSEMBLY = 200  # putting one entry of a banded matrix in its place
FLOPS_PER_NEWTON_ENTRY = 700  # assembling and factoring one entry of Newton's matrix in branch and bound
FLOPS_PER_SPECTRAL_ENTRY = 1500  # taking one kernel to the frequency domain and back, for each entry of the input
FLOPS_PER_FFT_CALLS = 600_000  # the overhead of the three FFT calls of one convolution, however small it is
FLOPS_PER_CELL_CALLS = 4.5e6  # the overhead of one interior-point step for one cell of branch and bound
FLOPS_PER_CONE_CUBE = 60  # times n^3: an interior-point step's products and eigenvalues of n x n matrices

# Large arrays are worked through in blocks of so many entries.
SMALL_CACHE_ENTRIES = 2**14  # a block that many elementwise operations pass over stays in the innermost caches
CACHE_ENTRIES = 2**19  # a block that goes into one matrix product stays in the outer cache
BLOCK_ENTRIES = 2**21  # a block that only has to bound the memory in use

MAX_BYTES = 8 * 2**30  # a method that would need more is not started


class Cost(NamedTuple):
    """An estimate of what a computation takes: `work` in flops, and `memory` in bytes."""

    work: float = 0.0
    memory: float = 0.0

    @property
    def fits(self) -> bool:
        """Whether the memory is within `MAX_BYTES`."""
        return self.memory <= MAX_BYTES

    def plus(self, work: float, memory: float) -> "Cost":
        """Return this cost with more work and more memory."""
        return Cost(self.work + work, self.memory + memory)


def physical_memory() -> float:
    """Return this machine's memory in bytes. It decides only what is refused, and never how a problem is solved."""
    return float(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")) if hasattr(os, "sysconf") else math.inf
