"""Programs rely on these names, so none may go. A new export is added here on purpose, and documented."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

PUBLIC = {
    "theory": """
        Enclosure InvalidCertificate InvalidInput NegativeSpectrum NotConverged Root RootGroup SpectralFactor
        check_certificate count_zero_roots halve_circle_roots leading_coefficient merge_kernels monic_factor pair_roots
        q_polynomial q_roots spectral_factor summed_autocorrelation symbolic_factor""",
    "numerics": """
        BaselineMargin Fit InducedNorm InducedNormClassifier InducedNormRegressor InvalidInput MaxMargin
        NegativeSpectrum Network NormBounds NotConverged NotRealizable NotSeparable SdpSolution dual_norm fit
        fourier_l1_margin full_kernel_norm induced_norm l2_margin max_margin merge_channels merge_kernels
        minimum_phase norm_bounds norm_expression patterned_norm pointwise_norm preprocess prox solve_sdp
        solve_sdp_dual spectral_factor two_tap_norm""",
    "training": "Audit ConvNet Runs audit induced_norm load_images to_layers to_network train",
    "reports": """
        Claim Comparison Correction Profile at_most cached claim equal fact label less_than premise strategies
        undecided vacuous""",
}


@pytest.mark.parametrize("package", PUBLIC)
def test_exports_exist_and_are_documented(package):
    module = importlib.import_module(package)
    manual = "".join(page.read_text() for page in (Path(__file__).parent.parent / "docs").glob("*.md"))
    assert sorted(module.__all__) == sorted(PUBLIC[package].split())
    assert [name for name in module.__all__ if not hasattr(module, name)] == []
    assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", manual)] == []


def test_solving_and_checking_load_no_heavy_package():
    script = (
        "import sys, numerics, theory; theory.check_certificate(numerics.induced_norm([1, 2, 4], 2).certificate()); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numerics" in loaded
    assert not {"torch", "cvxpy", "sympy", "matplotlib", "sklearn"} & set(loaded)
