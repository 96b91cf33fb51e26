"""Prove how much more one channel costs on a max-margin task. mnist_gap.json stores this for the paper's images."""

from collections.abc import Sequence
from importlib.metadata import version

from numerics.margin import max_margin
from reports.records.findings import MarginGap, MarginStudy
from reports.unconverged import best_reached
from theory import Enclosure, check_certificate
from training.data.datasets import Images

KERNEL_SIZES = (1, 3, 8, 16, 28)
TOLERANCE = 1e-7

COMMAND = (
    "python -c 'from reports.findings.mnist_gap import margin_study; from training import load_images; "
    'print(margin_study(load_images("mnist")))\''
)
LABEL = (
    "The least cost of unit margin, with any number of channels and with one. Both ends of each were proved by the "
    "certificate checker. This run did not check them again, since a certificate holds the images, which are not "
    "shipped."
)


def margin_study(images: Images, sizes: Sequence[int] = KERNEL_SIZES) -> MarginStudy:
    """Enclose the max-margin value for any width and for one channel, at each square kernel that fits."""
    rows = []
    for size in sizes:
        if size <= min(images.x.shape[2:]):
            wide, one = _proved(images, size, None), _proved(images, size, 1)
            rows.append(
                MarginGap(
                    kernel_size=(size, size),
                    sdp_lower=float(wide.lower),
                    sdp_upper=float(wide.upper),
                    one_channel=float(one.upper),
                    gap=float(one.upper / wide.lower - 1),
                    one_channel_lower=float(one.lower),
                )
            )
    return MarginStudy(
        schema_version=2,
        label=LABEL,
        data=images.description,
        data_sha256=images.digest,
        command=COMMAND,
        versions={name: version(name) for name in ("convcost", "numpy", "scipy")},
        rows=tuple(rows),
    )


def _proved(images: Images, size: int, channels: int | None) -> Enclosure:
    result, _ = best_reached(
        lambda: max_margin(images.x, images.y, size, channels=channels, channel_axis=1, tol=TOLERANCE)
    )
    return check_certificate(result.certificate())
