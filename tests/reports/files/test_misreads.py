"""A line or a column that may be data gives the clean file's result, or a message that names the cause."""

import tracemalloc

import numpy as np
import pytest

from numerics.labels import signed_labels
from reports.files.reading import TextOptions
from reports.files.table_text import read_table_text
from reports.files.tables import Table
from theory import InvalidInput

X = [[0.5, 1, 0], [-2, 0.25, 1], [3, 0.75, 1]]
Y = [1, -1, 1]


@pytest.fixture
def table(tmp_path):
    def opened(content, **options):
        (path := tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(read_table_text(path, TextOptions(**options)))

    return opened


@pytest.mark.parametrize("delimiter", [",", " ", "\t", ";"])
@pytest.mark.parametrize("comments", ["# ", "#", "% ", ""])
@pytest.mark.parametrize("header", ["label,a,b,c", "y a b c", "made by numpy\nClass{0}a{0}b{0}c\nseed 7"])
def test_the_header_that_savetxt_writes_names_the_labels(tmp_path, delimiter, comments, header):
    header = header.format(delimiter) if comments else delimiter.join(["label", "a", "b", "c"])
    np.savetxt(path := tmp_path / "t.txt", np.c_[Y, X], delimiter=delimiter, header=header, comments=comments)
    for options in (TextOptions(), TextOptions(header=True)):
        x, y = Table(read_table_text(path, options)).labelled(None)
        assert (x.tolist(), y.tolist()) == (X, Y)


@pytest.mark.parametrize(
    "content",
    [
        "name,a,b,c,d\nrun #1,0.5,1,0,dog\nrun #2,-2,0.25,1,cat\nrun 3,3,0.75,1,dog\n",
        "name,a,b,c,d\nrun # 1,0.5,1,0,dog\nrun 2 #b,-2,0.25,1,cat\nC#,3,0.75,1,dog # a note, 7\n",
        'name a b c d\n"#a" 0.5 1 0 dog\n"run # b" -2 0.25 1 cat\n# c 1 1 1 cat\nd 3 0.75 1 dog\n',
        "0.5,1,0,class #2\n-2,0.25,1,class #1\n3,0.75,1,class #2\n",
        "0.5,1,0,#red\n-2,0.25,1,#blue\n3,0.75,1,#red\n",
        "#,label,a,b,c\n7,1,0.5,1,0\n4,0,-2,0.25,1\n5,1,3,0.75,1\n",
        "Sample #,label,a,b,c\np,1,0.5,1,0\nq,0,-2,0.25,1\nr,1,3,0.75,1\n",
        "0.5,1,False,True\n-2,0.25,TRUE,False\n3,0.75,true,True\n",
        "# x,y,z,class\n0.5,1,0,1\n-2,0.25,1,0\n3,0.75,1,1\n",
        "x,y,z,label\n0.5,1,0,1\n-2,0.25,1,0\n3,0.75,1,1\n",
        "label,a,b,c\nunit,m,m,s\n1,0.5,1,0\n0,-2,0.25,1\n1,3,0.75,1\n",
        '"label" "a" "b" "c"\n"p" 1 0.5 1 0\n"q" 0 -2 0.25 1\n"r" 1 3 0.75 1\n',
        "1/2/2024,0.5,1,0,1\n1/2/2024,-2,0.25,1,0\n1/2/2024,3,0.75,1,1\n",
        b"0.5,1,0,gr\xfcn\n-2,0.25,1,gr\xf6n\n3,0.75,1,gr\xfcn\n",
    ],
)
def test_samples_that_once_were_lost_or_mislabelled(table, content):
    x, y = table(content).labelled(None)
    assert (x.tolist(), signed_labels(y, 3).tolist()) == (X, Y)


def test_a_class_that_is_named_like_a_column_makes_no_header(table):
    x, y = table("0,1,y\n4,2,n\n3,5,y\n").labelled(None)
    assert (x.tolist(), y.tolist()) == ([[0, 1], [4, 2], [3, 5]], ["y", "n", "y"])


def test_a_first_column_of_true_and_false_is_data(table):
    x, y = table("flag,a,label\nTrue,0.5,1\nFalse,2.5,0\n").labelled(None)
    assert (x.tolist(), y.tolist()) == ([[1, 0.5], [0, 2.5]], [1, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("w =\n\n   1.0e+03 *\n\n    1.2345    0.0020\n    0.5000    2.0000\n", "line 3: .* MATLAB's display form"),
        ("   1.0e-04 *\n    1.2345\n    0.5000\n", "line 1: .* MATLAB's display form"),
        (" Columns 1 through 2\n 1.5 2.5\n Columns 3 through 4\n 3.5 4.5\n", "MATLAB's display form"),
        ("# name: w\n# type: sparse matrix\n# nnz: 2\n1 1 0.5\n3 2 1.5\n", "line 2: .* save -v7"),
        ("# name: a\n# type: matrix\n4 2\n\n# name: b\n# type: matrix\n5 6\n", "line 5: .* second Octave variable"),
        ("male,0.5,1\nfemale,2.5,0\nmale,1.5,1\n", "column 1: 'male' is not a number.* --index"),
        ("yes,0.5,1\nno,2.5,0\n", "column 1: 'yes' is not a number"),
        ("5 kg,0.5,1\n7 kg,2.5,0\n", "column 1: '5 kg' is not a number"),
        ("index,a,b\n1.33,0.5,1\n1.52,2.5,0\n", "column 1: 1.33, 1.52 may be data or an index"),
        ("# index value\n4 2\n5 6\n", "column 1: 4, 5 may be data or an index"),
        ("red,0.5,1\n#00ff00,2.5,0\nblue,1.5,1\n", "line 2: '#00ff00' may name a row or start a comment"),
        ("p,0.5,1\nq,2.5,0\nTotal,3,1\n", "column 1: 'Total' may be a row of totals"),
        ("w = 4 2 3\n4 5 6\n7 8 9\n", "line 1: the row has 5 entries"),
        ("about 0.5\n1.5\n2.5\n", "line 1: the row has 2 entries"),
        ("[1] 0.5 1.5\n[3] 2.5 3.5\n", r"line 1, column 1: '\[1\]' is not a number"),
        ("  (0, 1)\t0.5\n  (2, 1)\t1.5\n", "line 1, column 1"),
        ("0.5,p\n1.5,q\n", "line 1, column 2: 'p' is not a number"),
        ("1/3\n0.5\n", "'1/3' is not a real number"),
        ("1_000\n0.5\n", "'1_000' is not a number"),
        ("0.5,1\n".encode("utf-16")[:-1], "is not text"),
    ],
)
def test_what_may_be_data_is_never_dropped(table, content, message):
    with pytest.raises(InvalidInput, match=message):
        table(content).numbers()


@pytest.mark.parametrize("header", ["# label,pixels", "label,pixels"])
def test_a_label_named_by_a_line_that_fits_no_columns_is_asked_about(table, header):
    content = f"{header}\n1,0.5,4,0\n0,2.5,3,1\n"
    with pytest.raises(InvalidInput, match=r"line 1 names a label.*--label-column"):
        table(content).labelled(None)
    assert table(content).labelled("first")[0].tolist() == [[0.5, 4, 0], [2.5, 3, 1]]


def test_everything_left_out_is_on_record(table):
    read = table("Run 7\nid,a,Label,b\n4,0.5,1,2 # odd\n\n,,,\n9,1.5,0,3\n# 5,2.5,1,4\n")
    read.labelled(None)
    assert str(read.reading) == (
        "2 rows x 2 columns; header on line 2; labels in column 3 'label'; skipped line 1 'Run 7', "
        "line 7 '# 5,2.5,1,4', column 1 as an index 'id'"
    )


def test_a_fault_past_the_rows_that_set_the_layout_is_found(table):
    rows = ",0.5,1.5\n" * 3000
    assert table(rows).numbers().shape == (3000, 2)
    for last, message in ((",2.5\n", "3001: the row has 2"), ("7,2.5,1\n", "is empty"), (",1,nan\n", "3001.*finite")):
        with pytest.raises(InvalidInput, match=message):
            table(rows + last).numbers()


@pytest.mark.parametrize(("shape", "top"), [((300, 300), 2), ((50, 785), 256), ((2, 30_000), 256)])
def test_text_is_read_in_ten_times_its_size(tmp_path, shape, top):
    values = np.random.default_rng(0).integers(top, size=shape)
    np.savetxt(path := tmp_path / "t.csv", values, fmt="%d", delimiter=",")
    tracemalloc.start()
    try:
        read = Table(read_table_text(path, TextOptions())).numbers()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.array_equal(read, values)
    assert peak < 10 * path.stat().st_size


@pytest.mark.parametrize(
    "name", ["Std. Dev.", "STDEV", "Standard deviation", "count", "Total (n=2)", "Sum of a", "All"]
)
def test_a_row_of_statistics_is_no_sample(table, name):
    with pytest.raises(InvalidInput, match="row of totals"):
        table(f"name,a,b,label\nMax Born,1,0,1\nsummer,0,1,-1\n{name},1,1,0\n").labelled(None)
    assert len(table("name,a,b,label\nMax Born,1,0,1\nsummer,0,1,-1\n").labelled(None)[0]) == 2
