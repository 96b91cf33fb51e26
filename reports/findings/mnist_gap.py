"""Measure the one-channel gap of a max-margin task. mnist_gap.json stores the result for the paper's images."""

from collections.abc import Sequence
from importlib.metadata import version

from numerics.margin import max_margin
from reports.findings.gap import TOLERANCE
from reports.findings.one_channel_margin import one_channel_margin
from reports.records.findings import MarginGap, MarginStudy
from theory.errors import InvalidInput
from training.data.datasets import Images

KERNEL_SIZES = (1, 3, 8, 16, 28)
STARTS, SEED = 200, 0

COMMAND = (
    "python -c 'from reports.findings.mnist_gap import margin_study; from training import load_images; "
    'print(margin_study(load_images("mnist")))\''
)
LABEL = (
    "A recorded measurement, not made in this run: the images are not shipped. For each kernel size, the cheapest "
    "one-channel network found with unit margin (L-BFGS on the kernel around a hard-margin SVM), against the "
    "max-margin SDP."
)


def margin_study(images: Images, sizes: Sequence[int] = KERNEL_SIZES, starts: int = STARTS) -> MarginStudy:
    """Compare the best one-channel network found with the max-margin SDP, for each square kernel that fits."""
    if images.x.shape[1] != 1:
        raise InvalidInput(f"the images have {images.x.shape[1]} input channels; this study needs greyscale ones")
    x, rows = images.x[:, 0], []
    for kernel in ((size, size) for size in sizes if size <= min(x.shape[1:])):
        sdp = max_margin(x, images.y, kernel, tol=TOLERANCE)
        found = one_channel_margin(x * images.y[:, None, None], kernel, starts=starts, seed=SEED, good_enough=sdp.upper)
        rows.append(MarginGap(kernel, sdp.lower, sdp.upper, found.cost, found.cost / sdp.lower - 1))
    return MarginStudy(
        schema_version=1,
        label=LABEL,
        data=images.description,
        data_sha256=images.digest,
        command=COMMAND,
        seed=SEED,
        starts=starts,
        versions={name: version(name) for name in ("convcost", "numpy", "scipy")},
        rows=tuple(rows),
    )
