import numpy as np
import pytest
import scipy.signal
from flint import arb_poly
from hypothesis import given
from hypothesis import strategies as st

import numerics
from numerics.factor.reflection import reflected
from reports import strategies
from theory.arithmetic.balls import precision
from theory.factor.schur import schur_form


def magnitude_error(taps, h):
    ours, wanted = (np.abs(np.fft.fft(x, 1 << 13)) for x in (taps, h))
    return np.abs(ours - wanted).max() / wanted.max()


@pytest.mark.parametrize("length", [2, 3, 8, 21, 31, 41])
@pytest.mark.parametrize("window", ["hamming", "boxcar", ("kaiser", 8)])
def test_windowed_filters_take_the_quick_way_and_keep_every_root_outside(length, window):
    h = scipy.signal.firwin(length, 0.3, window=window)
    taps = reflected(h)
    assert magnitude_error(taps, h) < 1e-9
    with precision(1000):
        assert schur_form(arb_poly(taps.tolist()), length - 1) is not None


@given(st.integers(1, 24).flatmap(lambda K: strategies.signals(K) | strategies.exact_kernels(K)), st.booleans())
def test_any_short_filter_keeps_its_magnitude_and_gains_no_delay(h, is_complex):
    h = np.array(h, dtype=float) * (np.exp(1j * np.arange(len(h))) if is_complex else 1)
    taps = numerics.minimum_phase(h)
    if h.any():
        assert magnitude_error(taps, h) < 2e-9
        assert (np.cumsum(abs(taps) ** 2 - abs(h) ** 2) > -1e-4 * np.vdot(h, h).real).all()
    else:
        assert not taps.any()
