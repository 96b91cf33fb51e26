import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile
from typer.testing import CliRunner

import numerics
from reports.cli import application

STEREO = np.array([[0, 0.0625], [0.125, 0.25], [0.25, 0]])
EARLY = [[0.25, 0.25], [0.125, 0.0625], [0, 0]]


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(application(), ["minimum-phase", *line.split()])


@pytest.mark.parametrize("encoding", ["PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_each_channel_keeps_the_rate_the_level_and_the_encoding(convert, encoding):
    soundfile.write("in.WAV", STEREO, 44_100, encoding)
    result = convert("in.WAV --out out.wav --json")
    assert (json.loads(result.stdout)["channels"], result.stderr) == (2, "")
    assert (soundfile.info("out.wav").subtype, soundfile.info("out.wav").samplerate) == (encoding, 44_100)
    assert np.allclose(soundfile.read("out.wav")[0], EARLY, rtol=0, atol=1e-12)


def test_a_peak_past_full_scale_is_kept_in_floats_with_a_note(convert):
    sweep = np.rint(30_000 * np.sin(np.arange(200) ** 2 / 130)).astype(np.int16)
    scipy.io.wavfile.write("in.wav", 8000, sweep)
    assert "would clip" in convert("in.wav --out out.wav").stderr
    taps = soundfile.read("out.wav")[0]
    assert taps.max() > 1
    assert np.allclose(taps, numerics.minimum_phase(sweep / 2**15), atol=1e-6)


def test_the_lowest_integer_does_not_wrap_when_its_sign_turns(convert):
    scipy.io.wavfile.write("in.wav", 8000, np.array([[-32768, 16384]], np.int16))
    convert("in.wav --out out.wav")
    assert soundfile.read("out.wav")[0].tolist() == [[1, 0.5]]


def test_tables_and_arrays_keep_their_shape(convert):
    np.savetxt("in.csv", STEREO, delimiter=",", header="left,right")
    np.save("in.npy", [STEREO.T] * 2)
    convert("in.csv --kernels-in columns --out out.csv")
    convert("in.csv --kernels-in columns --out out.wav --rate 96000")
    convert("in.npy --kernels-in rows --out out.npy")
    for taps in (np.loadtxt("out.csv", delimiter=","), soundfile.read("out.wav")[0], np.load("out.npy")[1].T):
        assert np.allclose(taps, EARLY)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in.wav --out in.wav", "would overwrite the input"),
        ("in.wav --out out.mp3", "must end in"),
        ("in.wav --out out.wav --rate 8000", "nothing is resampled"),
        ("in.wav --out out.wav --kernels-in rows", "its channels"),
        ("cut.wav --out out.wav", "cut short"),
        ("text.wav --out out.wav", "not a WAV file"),
        ("none.wav --out out.wav", "No such file"),
        ("in.csv --out out.csv", "--kernels-in"),
        ("in.csv --out out.wav --kernels-in rows", "--rate"),
        ("in.csv --out out.wav --kernels-in rows --rate 8000", "complex"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(convert, line, message):
    soundfile.write("in.wav", STEREO, 8000)
    Path("cut.wav").write_bytes(Path("in.wav").read_bytes()[:-4])
    Path("text.wav").write_text("1,2")
    Path("in.csv").write_text("1.5,2j\n3,4\n")
    result = convert(line)
    assert (result.exit_code, message in result.stderr, list(Path().glob("out*"))) == (2, True, [])
