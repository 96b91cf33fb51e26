"""Each script under examples/ runs, and prints what it sets out to show."""

import runpy
from pathlib import Path

import pytest

SHOWN = {
    "audit_a_training_run.py": "between 0.0360247",
    "certified_norm.py": "kernel size 2: 1 channel costs 68.518",
    "compress_a_torch_model.py": "2 channels compute the same function",
    "learn_a_classifier.py": "holds 100% of the predictor's power",
}


@pytest.mark.parametrize("script", sorted(Path(__file__).parents[1].glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert SHOWN[script.name] in capsys.readouterr().out
