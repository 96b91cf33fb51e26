"""WAV files, as arrays of shape (frames, channels), or (frames,) for one channel, in which full scale is 1."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from numerics.arrays import Array
from theory.architecture import Shape
from theory.errors import InvalidInput

_PCM_BITS = {"PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_UNKNOWN_LENGTH = 0x7FFF0000  # a program that writes to a pipe declares at least this many bytes


class WavFormat(NamedTuple):
    """The samples a second, and libsndfile's names for the encoding and for the kind of header."""

    rate: int
    encoding: str = "FLOAT"
    header: str = "WAV"


def describe_wav(path: Path) -> tuple[Shape, WavFormat]:
    """Return a file's shape and format, from its header."""
    with path.open("rb") as file:
        info = soundfile.info(file)
    # libsndfile reads what is left of a file that was cut short, and only its log says so.
    short = re.search(r"data : (\d+) \(should be (\d+)\)", info.extra_info)
    if short and int(short[2]) < int(short[1]) < _UNKNOWN_LENGTH:
        raise InvalidInput(f"{path} is cut short: it has {short[2]} of the {short[1]} bytes that its header declares")
    header = "WAVEX" if info.format == "WAVEX" else "WAV"
    shape = (info.frames, info.channels) if info.channels > 1 else (info.frames,)
    return shape, WavFormat(info.samplerate, info.subtype, header)


def read_wav(path: Path) -> Array:
    """Return the samples."""
    with path.open("rb") as file:
        samples: Array = soundfile.read(file)[0]
    return samples


def unclipped_format(samples: Array, wanted: WavFormat) -> WavFormat:
    """Return `wanted` if it is linear, has 16 bits or more, and holds the samples. Otherwise it gets floats."""
    if wanted.encoding in _PCM_BITS:
        full_scale = 2.0 ** (_PCM_BITS[wanted.encoding] - 1)
        if -full_scale <= np.rint(samples.min() * full_scale) and np.rint(samples.max() * full_scale) < full_scale:
            return wanted
    peak, single = float(np.abs(samples).max()), np.finfo(np.float32)
    fits_single = peak == 0 or float(single.tiny / single.eps) < peak < float(single.max)
    return wanted._replace(encoding="FLOAT" if fits_single and wanted.encoding != "DOUBLE" else "DOUBLE")


def wav_bytes(samples: Array, form: WavFormat) -> bytes:
    """Return the contents of a file, in a format that `unclipped_format` has passed."""
    stored = samples
    if form.encoding in _PCM_BITS:  # libsndfile would round down
        bits = _PCM_BITS[form.encoding]
        stored = np.ldexp(np.rint(np.ldexp(samples, bits - 1)), 32 - bits).astype(np.int32)
    try:
        soundfile.write(buffer := io.BytesIO(), stored, form.rate, form.encoding, format=form.header)
    except soundfile.LibsndfileError:
        raise InvalidInput(f"a WAV file cannot hold {samples.shape[1]:,} channels at {form.rate:,} Hz") from None
    return buffer.getvalue()
