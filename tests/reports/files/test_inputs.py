import re
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from numerics.labels import signed_labels
from reports.cli import main
from reports.files import table_text
from reports.files.inputs import read_exact, read_predictor, read_samples
from reports.files.outputs import array_bytes
from reports.files.reading import TextOptions
from theory import InvalidInput

W = np.array([[0.1, 0, -2], [0, 1 / 3, 0]]).round(12)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predictor(name, key=None, **text):
    return read_predictor(Path(name), TextOptions(**text), key=key, shape=None, channel_axis=None, axes=1)


def samples(name, labels=None, loss="hinge"):
    unset = {"label_column": None, "shape": None, "channel_axis": None, "axis_given": False}
    return read_samples(Path(name), TextOptions(), labels=labels and Path(labels), loss=loss, **unset)


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


def test_matlab_matrix_market_and_excel_give_the_same_array():
    scipy.io.savemat("w.mat", {"w": W})
    scipy.io.savemat("sparse.MAT", {"w": scipy.sparse.csc_array(W)}, appendmat=False, do_compression=True)
    scipy.io.savemat("v4.mat", {"w": W}, format="4")
    np.savetxt("ascii.mat", W)
    scipy.io.mmwrite("dense.mtx", W)
    scipy.io.mmwrite("sparse.mtx", scipy.sparse.coo_array(W))
    Path("market.txt").write_bytes(Path("sparse.mtx").read_bytes())
    pd.DataFrame(W).to_excel("pandas.xlsx", startrow=2, startcol=1)
    workbook("typed.xlsx", notes=[["Read me"]], w=[["Weights"], [], ["a", "b", "c"], *W.tolist()])
    for path in Path().iterdir():
        assert predictor(path).w.tolist() == W.tolist(), path


def test_a_matlab_vector_has_one_axis_and_other_variables_are_on_record():
    scipy.io.savemat("both.mat", {"X": W, "y": [1, -1], "note": "text"})
    assert predictor("both.mat", key="y").w.tolist() == [1, -1]
    x, y, _, readings, _ = samples("both.mat")
    assert (x.tolist(), y.tolist()) == (W.tolist(), [1, -1])
    assert str(readings["read"]) == "2 rows x 3 columns of array 'X'; skipped array 'note'"
    scipy.io.savemat("cells.mat", {"x": W, "y": np.array(["dog", "cat"], dtype=object)})
    assert samples("cells.mat").y.tolist() == ["dog", "cat"]


def test_a_workbook_says_which_sheet_was_read():
    workbook("two.xlsx", old=[[4, 2]], new=[[True, 0.5, "dog"], [False, 1.5, "cat"]], last=[[5, 6]])
    with pytest.raises(InvalidInput, match="'old', 'new', 'last'; choose with --sheet"):
        predictor("two.xlsx")
    chosen = predictor("two.xlsx", sheet="Last")
    assert (chosen.w.tolist(), chosen.reading.source) == ([5, 6], "sheet 'last'")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("formula.xlsx", "line 1: a formula has no value"),
        ("gap.xlsx", "line 2, column 2: the cell is empty"),
        ("blank.xlsx", "is empty"),
        ("text.xlsx", "not an Excel workbook"),
        ("cut.mat", "damaged"),
        ("hdf5.mat", "save -v7"),
        ("struct.mat", "real numbers"),
        ("cut.mtx", "Matrix Market"),
        ("huge.mtx", "GiB of memory"),
        ("huge-dense.mtx", "GiB of memory"),
    ],
)
def test_files_that_cannot_be_used(name, message):
    workbook("formula.xlsx", w=[[4, 2, "=A1+B1"], [5, 6, "=A2+B2"]])
    workbook("gap.xlsx", w=[[4, 2], [5], [6, 7]])
    workbook("blank.xlsx")
    Path("text.xlsx").write_text("4,2")
    scipy.io.savemat("struct.mat", {"s": {"w": W, "v": W}})
    Path("cut.mat").write_bytes(Path("struct.mat").read_bytes()[:150])
    Path("hdf5.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    Path("cut.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 0.5\n")
    Path("huge.mtx").write_text("%%MatrixMarket matrix coordinate real general\n1000000 1000000 1\n1 1 0.5\n")
    Path("huge-dense.mtx").write_text("%%MatrixMarket matrix array real general\n1000000 1000000\n0.5\n")
    with pytest.raises(InvalidInput, match=message):
        predictor(name)


def test_a_formula_that_was_never_computed_is_refused():
    workbook("plain.xlsx", w=[[4, 2, "=A1+B1"], [5, 6, 7]])
    # XlsxWriter stores 0 as the value of a formula, and sets fullCalcOnLoad. Excel stores the value and no such mark.
    for name, value, mark in (("writer.xlsx", b"0", b'fullCalcOnLoad="1"'), ("excel.xlsx", b"0", b"")):
        with zipfile.ZipFile("plain.xlsx") as source, zipfile.ZipFile(name, "w") as target:
            for part in source.namelist():
                content = re.sub(rb"<v ?/>|<v></v>", b"<v>" + value + b"</v>", source.read(part))
                target.writestr(part, content.replace(b'fullCalcOnLoad="1"', mark))
    with pytest.raises(InvalidInput, match="line 1: a formula has no value"):
        predictor("writer.xlsx")
    assert predictor("excel.xlsx").w.tolist() == [[4, 2, 0], [5, 6, 7]]


@pytest.mark.parametrize(
    ("banner", "body", "expected"),
    [
        ("array real general", "2 1\n1.5D+02\n+2.5d-1\n", [150, 0.25]),
        ("coordinate real general", "% note\n1 2 1\n\n1 2 1.5E+02\n", [0, 150]),
        ("coordinate pattern symmetric", "2 2 1\n2 1\n", [[0, 1], [1, 0]]),
        ("array real general", "2 1\n1,5\n2\n", "line 3: '1,5' is not a real"),
        ("array real general", "2 1\n1 5\n2\n", "line 3"),
        ("coordinate integer general", "1 2 1\n1 2 1.5\n", "line 3"),
        ("coordinate real symmetric", "2 2 2\n2 1 3\n1 2 3\n", "one triangle"),
    ],
)
def test_matrix_market_numbers_are_read_whole(banner, body, expected):
    Path("w.mtx").write_text(f"%%MatrixMarket matrix {banner}\n{body}")
    if isinstance(expected, str):
        with pytest.raises(InvalidInput, match=expected):
            predictor("w.mtx")
    else:
        assert predictor("w.mtx").w.tolist() == expected


def headers_only(name, **shapes):
    """Write a .npz whose arrays have no content, so that reading one says that the file is damaged."""
    with zipfile.ZipFile(name, "w") as archive:
        for key, shape in shapes.items():
            with archive.open(f"{key}.npy", "w") as member:
                np.lib.format.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": shape})


@pytest.mark.parametrize(
    ("shape", "command", "message"),
    [
        ((20_000, 10_000), "norm a.npz --key x -k 3", "past the limit of 8"),
        ((20_000, 10_000), "norm a.npz --key x -k 1", "damaged"),
        ((10**6, 10**6), "norm a.npz --key x -k 1", "this machine has"),
        ((20_000, 10_000), "merge a.npz --key x", "--kernels-in"),
        ((20_000, 10_000), "merge a.npz --key x --kernels-in rows", "this machine has"),
        ((10**8,), "merge a.npz --key x --float", "100,000,000 taps"),
        ((200_000, 3072), "margin a.npz -k 3", "memory to solve"),
        ((200_000, 3072), "fit a.npz -k 3 --loss squared --penalty 1", "memory to solve"),
        ((20_000, 3072), "margin a.npz -k 3", "damaged"),
    ],
)
def test_only_what_the_command_would_refuse_is_refused_from_its_shape(monkeypatch, capsys, shape, command, message):
    for module in ("reports.files.containers", "numerics.learning.data"):
        monkeypatch.setattr(f"{module}.physical_memory", lambda: 16 * 2**30)
    headers_only("a.npz", x=shape, y=shape[:1])
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert message in " ".join(capsys.readouterr().err.split())


def test_a_sparse_or_expanded_array_is_refused_before_it_is_dense():
    scipy.io.savemat("w.mat", {"w": scipy.sparse.csc_array((10**8, 10_000))}, do_compression=True)
    with pytest.raises(InvalidInput, match="GiB of memory"):
        predictor("w.mat")
    torch = pytest.importorskip("torch")
    torch.save({"large": torch.ones(1).expand(10**6, 10**6), "small": torch.ones(2)}, "w.pt")
    with pytest.raises(InvalidInput, match="GiB of memory"):
        predictor("w.pt", "large")
    assert predictor("w.pt", "small").w.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("content", "positive"),
    [
        ("c2\nc1\nc2\n", "c2"),
        ("spam\nnon-spam\nspam\n", "spam"),
        ("spam\nnot spam\nspam\n", "spam"),
        ("class 2\nclass 1\nclass 2\n", "class 2"),
        ("species\nvirginica\nsetosa\nvirginica\n", "virginica"),
        ("Iris\n\n,species\n0,virginica\n1,setosa\n2,virginica\n", "virginica"),
        ("none\nmild\nNone\n", "none"),
        ("Yes,no,yes\n", "Yes"),
        ("dog cat dog\n", "dog"),
        ("+1\n-1\n+1\n", 1),
        ("1 0 1\n", 1),
        ("0\n-1\n0\n", 0),
        ("digit\n10\n9\n10\n", 10),
        ("id,label\n7,1\n8,0\n9,1\n", 1),
    ],
)
def test_labels_in_a_file_of_their_own(content, positive):
    np.save("x.npy", np.eye(3))
    Path("y.csv").write_text(content)
    read = samples("x.npy", "y.csv")
    assert (signed_labels(read.y, 3).tolist(), read.readings["classes"].positive) == ([1, -1, 1], positive)


@pytest.mark.parametrize("content", ["a\nb\na\nb\n", "kind\na\nb\n", "a\nNA\na\n", "a,train\nb,test\na,test\n", ""])
def test_a_file_of_labels_that_does_not_match_the_samples(content):
    np.save("x.npy", np.eye(3))
    Path("y.csv").write_text(content)
    with pytest.raises(InvalidInput, match=r"each sample|3 distinct|missing|empty"):
        samples("x.npy", "y.csv")


def test_a_workbook_past_the_limit_is_refused(monkeypatch):
    workbook("w.xlsx", w=[[4, 2]])
    monkeypatch.setattr(table_text, "MAX_WORKBOOK_BYTES", 100)
    with pytest.raises(InvalidInput, match="the limit"):
        predictor("w.xlsx")


def test_real_targets_and_labels_in_a_file_of_their_own():
    Path("t.csv").write_text("target,a\n0.5,1.5\n-2,2.5\n7,3.5\n")
    assert samples("t.csv", loss="squared").y.tolist() == [0.5, -2, 7]
    with pytest.raises(InvalidInput, match="must take two values"):
        samples("t.csv")
    Path("y.txt").write_text("label\nDog\ncat\ndog\n")
    assert samples("t.csv", "y.txt").y.tolist() == ["Dog", "cat", "dog"]
    with pytest.raises(InvalidInput, match="the targets must be numbers"):
        samples("t.csv", "y.txt", loss="squared")


@pytest.mark.parametrize(
    ("content", "entries"),
    [
        ("h\n0.1\n-9/16\n1E-400\n", ["0.1", "-9/16", "1e-400"]),
        ("0,1;1/3;0," + "3" * 60, ["0.1", "1/3", "0." + "3" * 60]),
        (" (1.5+2j)  (0-1e-3j)\n", ["1.5+2j", "0-1e-3j"]),
        ("1 + 2i, -3i, 1/2-1/3i\n", ["1+2j", "-3j", "1/2-1/3j"]),
        ("Kernels\n4,2,3\n5,-1\n", [["4", "2", "3"], ["5", "-1", "0"]]),
        ("5,-1\n7,1\n4,2,3\n", [["5", "-1", "0"], ["7", "1", "0"], ["4", "2", "3"]]),
    ],
)
def test_kernels_are_read_without_rounding(content, entries):
    Path("h.csv").write_text(content)
    assert read_exact(Path("h.csv"), TextOptions())[0].tolist() == entries


@pytest.mark.parametrize("name", ["h.npy", "h.csv", "h.txt"])
@pytest.mark.parametrize("taps", [[0, 1, 2], [0.1, 1 / 3, -1e-300], [1 / 3 + 2j, -1j], [[0, 1], [1, 5]]])
def test_written_taps_are_read_back(name, taps):
    Path(name).write_bytes(array_bytes(Path(name), np.array(taps)))
    assert np.vectorize(complex)(read_exact(Path(name), TextOptions())[0]).tolist() == taps


def test_written_strings_keep_their_value():
    Path("h.txt").write_bytes(array_bytes(Path("h.txt"), np.array(["0", "1/3", "0." + "7" * 50], dtype=object)))
    assert list(map(Fraction, read_exact(Path("h.txt"), TextOptions())[0])) == [
        0,
        Fraction(1, 3),
        Fraction("0." + "7" * 50),
    ]
