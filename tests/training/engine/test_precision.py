import itertools

import pytest
import torch

from training.engine.precision import ieee_float32

LEVELS = [torch.backends, torch.backends.cudnn, torch.backends.cuda.matmul, torch.backends.mkldnn.matmul]


def choose(settings):
    for level, precision in zip(LEVELS, settings, strict=True):
        level.fp32_precision = precision


def later_behaviour():
    """What each level reports now, and as the levels above it change. This shows which of them inherit."""
    seen = [[level.fp32_precision for level in LEVELS]]
    for parent, precision in itertools.product(LEVELS[:2], ["ieee", "tf32"]):
        parent.fp32_precision = precision
        seen.append([level.fp32_precision for level in LEVELS])
    return seen


@pytest.fixture(autouse=True)
def _torchs_defaults():
    yield
    choose(["none"] * len(LEVELS))


def test_every_setting_is_suspended_and_then_as_it_was():
    for settings in itertools.product(["none", "ieee", "tf32"], repeat=len(LEVELS)):
        choose(settings)
        expected = later_behaviour()
        choose(settings)
        with ieee_float32():
            with ieee_float32():
                pass
            assert {level.fp32_precision for level in LEVELS} <= {"ieee", "none"}, settings
        assert later_behaviour() == expected, settings


def test_a_choice_made_during_a_run_is_kept():
    torch.backends.mkldnn.matmul.fp32_precision = "tf32"
    with ieee_float32():
        torch.backends.mkldnn.matmul.fp32_precision = "bf16"
    assert torch.backends.mkldnn.matmul.fp32_precision == "bf16"
