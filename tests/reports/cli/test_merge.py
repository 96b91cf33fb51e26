import json
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import scipy.signal
from typer.testing import CliRunner

import numerics
import theory
from reports.cli import application
from reports.views.merge_plot import draw_merge
from theory.arithmetic.balls import to_fraction


@pytest.fixture(scope="module")
def merge():
    app = application()
    return lambda *arguments: CliRunner().invoke(app, ["merge", *arguments])


@pytest.mark.parametrize("digits", [1, 12, 50, 1000])
@pytest.mark.parametrize("a", ["1,2,3", "9.99999999999e200,1,1e-200", "1/3e-40,0,-1e-40"])
def test_printed_bound_covers_the_printed_taps(merge, a, digits):
    record = json.loads(merge(a, "0,1,-1", "--digits", str(digits), "--json").stdout)
    truth = theory.merge_kernels(a.split(","), [0, 1, -1], digits=digits + 30)
    taps, bound = [Fraction(tap) for tap in record["taps"]], Fraction(record["error_bound"])
    assert bound <= max(map(abs, taps)) / 10**digits
    assert all(abs(tap - to_fraction(true)) <= bound for tap, true in zip(taps, truth.taps, strict=True))


@pytest.mark.parametrize(
    "typed",
    [
        ["-1,0.5", "-3,4"],
        ["--method", "Roots", "-1,1/2", "-3,4"],
        ["--", "-1e0,.5", "-3,+4"],
        ["-1, 1 / 2", "-3 4"],
        ["-1,", "0.5", "-3", ",4"],
        ["[-1, 0.5]", "(-3, 4,)"],
        ["[-1,", "1/2]", "[", "-3", "4", "]"],
        ["[-1 0.5], [-3 4]"],
        ["[-1,0.5],", "[-3,4]"],
        ["{\N{MINUS SIGN}1; 0.5}", "-3;4"],
        ["-1\t0.5\n", "-3,4", "0"],
    ],
    ids=" ".join,
)
def test_kernels_as_people_type_them(merge, typed):
    result = merge("--json", "--digits", "10", *typed)
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["taps"] == ["4.1384722602", "-3.0204382714"]  # (sqrt(5) +- sqrt(205)) / 4


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["missing.csv"], "missing.csv"),
        (["1,2", "--phase", "linear"], "'minimum' or 'maximum'"),
        (["1,2", "--float", "--exact"], "do not go with --float"),
        (["1,2", "--out", "taps.npz"], "must end in"),
        (["3,8,14,8,3", "--autocorrelation"], "two-sided"),
        (["1,0.6", "--autocorrelation", "--float"], "--tolerance 0.4"),
        (["1,,2", "3"], "entry 2 of '1,,2' is empty"),
        (["1,2", "[]"], "kernel_2 is empty"),
        (["1,2", ""], "kernel_2 is empty"),
        (["1,x", "3"], "kernel_1[1] = 'x' is not a real number"),
        (["1", "-inf"], "not finite"),
        (["1e999999999", "1"], "past the limit"),
        (["1,5;2,5", "3"], "decimal commas"),
        (["1,5 2,5", "3"], "decimal commas"),
        (["[1 2; 3 4]", "3"], "matrix"),
        (["[[1,2],[3,4]]", "3"], "nested"),
        (["[1,2", "3"], "unmatched"),
        (["1", "2", "--digts", "5"], "no such option: --digts"),
        (["1", "2", "--digits", "0"], "whole number"),
        (["1", "2", "--method", "fast"], "'auto', 'roots' or 'newton'"),
        (["1", "2", "--tolerance", "1e-9"], "needs --autocorrelation"),
        (["2,1", "2,1", "--autocorrelation"], "one list"),
        (["1,0.6", "--autocorrelation"], "negative, -0.2, at t = 3.14159265"),
        (["1,0.6", "--autocorrelation"], "--tolerance 0.4"),
        (["1,2,3,4,5,6", "1", "--exact"], "K <= 5"),
    ],
)
def test_bad_input_exits_2_with_its_cause(merge, typed, message):
    result = merge(*typed)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_spent_budget_exits_1(merge, monkeypatch):
    monkeypatch.setattr(theory.factor.factorisation, "WORK_BUDGET", 1)
    result = merge("1,2,3", "1", "--method", "roots")
    assert result.exit_code == 1
    assert "work budget" in result.stderr


def test_explain_prints_c_its_bound_and_the_pairing(merge):
    text = merge("1,2,3", "0,1,-1", "--digits", "50", "--explain").stdout
    assert "Q = 3, 7, 16, 7, 3" in text
    assert "kept     -0.944882627756 +- 1.83509382684i" in text
    assert "c[1] =  1.58578643762690495119831127579030192143032812462305\n" in text  # 3 - sqrt(2)
    assert "error bound: 2.3e-51" in text


def test_explain_covers_every_kind_of_root(merge):
    # x (1 - x^2) (1 + x^2) (1 - 2x) (2 + 2x + x^2)
    kernel = "0,2,-2,-3,-2,-2,2,3,2"
    record = json.loads(merge(kernel, "0", "--explain", "--json").stdout)
    kinds = ["circle pair", "minus one", "plus one", "quadruple", "real pair", "zero"]
    assert sorted(group["kind"] for group in record["pairing"]) == kinds
    assert (record["taps"][0], record["leading_coefficient"], record["taps"][-1]) == ("4", "1", "0")
    text = merge(kernel, "0", "--explain").stdout
    assert all(f"{kind}, multiplicity" in text for kind in kinds)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (["0,0", "0", "--explain"], "c is zero"),
        (["3", "4", "--explain"], "Q is constant"),
        (["3e9000,3e9000", "4e9000,4e9000", "--explain"], "c[1] =  5e+9000"),
        (["1,2,3", "0,1,-1", "--exact"], "c[1] = 3 - sqrt(2)"),
        (["1,0,0,2", "1", "--exact"], "where t = CRootOf(x**4 - 6*x**2 + 4, 3)"),
        (["1,1", "--autocorrelation", "--tolerance", "1"], "lag 0 was raised by 1 "),
        (["1,2"], "c[0] =  2\n"),
        (["1j,2"], "c[1] =  0-1j\n"),
        (["1j,2", "--explain"], "kept     0-2j"),
        (["2,1,0", "--phase", "Maximum", "--explain"], "keeps the inner one"),
        (["1,2", "--float"], "c[1] =  1.0\ncomputed in float64"),
    ],
)
def test_special_cases_in_words(merge, typed, shown):
    assert shown in merge(*typed).stdout


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"both.csv": "-1,0.5\n-3,4\n"}, ["--kernels-in", "rows"]),
        ({"both.csv": "a;b\n-1;-3\n0,5;4\n"}, ["--kernels-in", "columns"]),
        ({"a.txt": "# a kernel\n-1\n1/2\n", "b": "-3 4"}, []),
        ({"a.txt": "-1\t0.5"}, ["-3,4"]),
    ],
)
def test_files_give_what_typing_gives(merge, tmp_path, files, options):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    record = json.loads(merge(*(str(tmp_path / name) for name in files), *options, "--json").stdout)
    assert record["taps"] == json.loads(merge("-1,0.5", "-3,4", "--json").stdout)["taps"]
    assert len(record["read"]) == len(files)


def test_lags_in_a_file_are_read_exactly_and_the_taps_read_back(merge, tmp_path):
    (lags := tmp_path / "lags.txt").write_text("0.24\n-0.16j\n-0.04\n")
    assert merge(str(lags), "--autocorrelation", "--out", str(tmp_path / "c.csv")).exit_code == 0
    assert np.loadtxt(tmp_path / "c.csv", dtype=complex).tolist() == [0.2, -0.4j, -0.2]
    assert "read " in merge(str(tmp_path / "c.csv"), "--out", str(tmp_path / "c.npy")).stdout
    assert np.load(tmp_path / "c.npy").tolist() == [0.2, -0.4j, -0.2]


def test_a_stored_stereo_response_needs_its_layout(merge, tmp_path):
    np.save(path := str(tmp_path / "stereo.npy"), np.random.default_rng(0).normal(size=(16, 2)))
    assert "--kernels-in" in merge(path).stderr
    assert "2 kernels (K = 16)" in merge(path, "--kernels-in", "columns").stdout


def test_a_long_filter_and_a_bank(merge, tmp_path):
    h, bank = scipy.signal.windows.hann(17_000), np.random.default_rng(0).normal(size=(3, 2, 4))
    source, target = str(tmp_path / "in.npy"), str(tmp_path / "out.npy")
    np.save(source, h)
    assert "add --float" in merge(source).stderr
    assert "note: the spectrum comes so near zero" in merge(source, "--float", "--out", target).stderr
    assert np.abs(np.fft.rfft(np.load(target))) == pytest.approx(np.abs(np.fft.rfft(h)), abs=1e-7)
    np.save(source, bank)
    assert "bank" in merge(source, "--out", target).stdout
    assert (np.load(target) == numerics.merge_channels(bank)).all()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1.5,2\n" * 8, [], "--kernels-in"),
        ("1,2\n", ["--out", "in.csv"], "overwrite the input"),
        ("1e400,2\n", ["--out", "c.npy"], "range of float64"),
        ("1;2\n3;4\n", ["in.csv"], "false for images"),
        ("5;2\n5;1\n", ["--autocorrelation", "--kernels-in", "rows"], "one list"),
    ],
)
def test_bad_files_lose_nothing(merge, tmp_path, monkeypatch, content, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(content)
    result = merge("in.csv", *options)
    assert (result.exit_code, [path.read_text() for path in tmp_path.iterdir()]) == (2, [content])
    assert message in result.stderr


@pytest.mark.parametrize(
    "typed",
    [
        ["(1+sqrt(3))/4,-sqrt(2)", "1,1"],
        ["((1 + √3) / 4, -2^(1/2))", "(1 1)"],
        ["[1/4 + SQRT(3)/4; -2*cos(pi/4)] [1, 1]"],
        ["(1", "+", "sqrt(3))/4,", "-sqrt(2)", "1,1"],
        ["column.csv", "1,1"],
        ["rows.txt", "--kernels-in", "rows"],
    ],
)
def test_formulas_however_they_are_typed_or_saved(merge, typed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "column.csv").write_text("(1 + sqrt(3))/4\n-sqrt(2)\n")
    (tmp_path / "rows.txt").write_text("(1+sqrt(3))/4 -sqrt(2)\n1 1\n")
    lags = json.loads(merge(*typed, "--json", "--explain").stdout)["autocorrelation"]
    assert lags == ["sqrt(3)/8 + 17/4", "-sqrt(6)/4 - sqrt(2)/4 + 1"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["1,pi"], "pi is transcendental"),
        (["2 sqrt(3)"], "is not a formula"),
        (["1,print(2)"], "is not a formula"),
        (["1,2", "--float", "--latex"], "do not go with --float"),
        (["1,2", "--plot", "roots.gif"], "must end in .png"),
        (["1e-3000,1", "--latex"], "leave out --latex"),
    ],
)
def test_formulas_and_views_that_are_refused(merge, typed, message):
    result = merge(*typed)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_latex_has_q_the_pairing_and_the_taps(merge):
    text = merge("1,3,2", "--latex", "--digits", "3").stdout
    assert "Q(x) = 2 + 9 x + 14 x^{2} + 9 x^{3} + 2 x^{4}$" in text
    assert r"\text{real pair} && -2 && -0.5" in text
    assert r"c_{1} &\approx 3 " in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(merge, tmp_path):
    calls = [["1,2,3,4", "0,1,-1,2", "--exact"], ["0,1e-30,sqrt(2)*i", "--phase", "maximum"], ["0"]]
    body = "\n".join(merge(*call, "--latex").stdout for call in calls)
    assert body.count("kernel has these taps") == 3
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, capture_output=True, timeout=60)


def test_the_plot_shows_the_kept_roots_and_spectra_that_add_up(merge, tmp_path):
    kernels = [[Fraction(tap) * 10**400 for tap in kernel] for kernel in ([1, 3, 2], [2, 6, 4])]
    roots, spectra, _ = (
        axes for part in draw_merge(theory.merge_kernels(*kernels), kernels).subfigs for axes in part.axes
    )
    places = {line.get_label(): list(line.get_xdata()) for line in roots.lines}
    assert (places["kept for c"], places["its partner"], places["on the circle: half kept"]) == ([-2], [-0.5], [-1])
    a, b, c = (line.get_ydata() for line in spectra.lines)
    assert np.allclose(a + b, c)
    assert merge("1,1e-400,1e400j", "--plot", str(tmp_path / "a.png")).exit_code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
