import numpy as np
import pytest

from numerics.circulant.elimination import apply_spectrum
from numerics.circulant.lags import Lags
from numerics.circulant.newton_systems import FourierNewtonSystem
from numerics.fourier import Frequencies
from numerics.solver.cones import SemidefinitePair

SHAPES = [((1, 7), (3,)), ((2, 6), (5,)), ((3, 5, 4), (2, 3)), ((2, 3, 4, 2), (2, 2, 1)), ((1, 90, 60), (3, 2))]


def patches(z, kernel):
    axes = tuple(range(len(kernel)))
    return np.array([np.roll(row, [-k for k in tap], axes).ravel() for row in z for tap in np.ndindex(kernel)]).T


@pytest.mark.parametrize(("shape", "kernel"), SHAPES)
def test_the_fourier_maps_match_their_signal_domain_definitions(shape, kernel):
    rng, frequencies = np.random.default_rng(0), Frequencies(shape[1:])
    lags, z = Lags(frequencies, kernel, shape[0]), rng.standard_normal(shape)
    coordinates, gram = frequencies.analyse(z), patches(z, kernel).T @ patches(z, kernel) / frequencies.pixels
    np.testing.assert_allclose(frequencies.synthesise(coordinates), z, atol=1e-13)
    np.testing.assert_allclose(lags.toeplitz(lags.cross(coordinates, coordinates)), gram, atol=1e-13)
    g = np.cov(rng.standard_normal((lags.side, 40)))
    assert np.vdot(coordinates, apply_spectrum(lags.spectrum(g), coordinates)) == pytest.approx(np.vdot(g, gram))


@pytest.mark.parametrize(("shape", "kernel"), SHAPES[:-1])
@pytest.mark.parametrize("route", ["reduced", "dense", "square root"])
def test_each_route_solves_newtons_equation(shape, kernel, route):
    rng, frequencies = np.random.default_rng(0), Frequencies(shape[1:])
    lags = Lags(frequencies, kernel, shape[0])
    pair = SemidefinitePair(*(np.cov(rng.standard_normal((lags.side, 60))) for _ in range(2)))
    z, right = (frequencies.analyse(rng.standard_normal(shape)) for _ in range(2))
    spectrum = lags.spectrum(pair.primal)
    dz, change = FourierNewtonSystem(lags, pair, spectrum, z, 0.0).solver(route)(right)
    cross = patches(frequencies.synthesise(dz), kernel).T @ patches(frequencies.synthesise(z), kernel)
    np.testing.assert_allclose(change, pair.scale(cross + cross.T) / frequencies.pixels, atol=1e-10)
    image = apply_spectrum(spectrum, dz) + apply_spectrum(lags.spectrum(pair.unscale(change)), z)
    np.testing.assert_allclose(image, right, atol=1e-10)
