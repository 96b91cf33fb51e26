import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from numerics.labels import signed_labels
from reports.files import table_text
from reports.files.inputs import read_samples
from reports.files.reading import TextOptions
from reports.files.table_text import read_table_text
from reports.files.tables import Table
from theory import InvalidInput

MATRIX = [[1.5, -2, 0.25], [3, 0.5, -0.001]]
COLUMN = [[1.5], [-2], [0.25]]


def read_table(path, options):
    return Table(read_table_text(path, options)).numbers()


def read_labelled_table(path, options, column):
    return read_samples(
        path, options, labels=None, label_column=column, shape=None, channel_axis=None, axis_given=False
    )[:2]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "w.csv"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2,0.25\n3,0.5,-0.001\n",
        "1.5, -2, .25\r\n+3., 0.5, -1E-3",
        "1.5,-2,0.25,\r3,0.5,-0.001,\r",
        "   1.5000000e+00  -2.0000000e+00   2.5000000e-01\n   3.0000000e+00   5.0000000e-01  -1.0000000e-03\n",
        "1.5\t-2\t0.25\n3\t0.5\t-0.001\n",
        "1.5,\t-2,\t0.25\n3,\t0.5,\t-0.001\n",
        "1.5|-2|0.25\n3|0.5|-0.001\n",
        "1,5;-2;0,25\n3;0,5;-0,001\n",
        "1,5\t-2\t0,25\n3\t0,5\t-0,001\n",
        "1,5 -2 0,25\n3 0,5 -0,001\n",
        '"1,5","-2","0,25"\n"3","0,5","-0,001"\n',
        "\ufeffsep=;\n1,5;\N{MINUS SIGN}2;0,25\n3;0,5;-0,001\n",
        "1.5\t-2\t0.25\r\n3\t0.5\t-0.001\r\n".encode("utf-16"),
        "Größe\n1.5;-2;0.25\n3;0.5;-0.001\n".encode("cp1252"),
        "# made by, say, numpy\n% or Octave\n1.5 -2 0.25 # 7 8\n\n3 0.5 -0.001\n# end\n",
        "Weights of run 7, 2024\n\na,b,c\n1.5,-2,0.25\n,,\n3,0.5,-0.001\n,,\n",
        "Weights 2024\n1.5 -2 0.25\n3 0.5 -0.001\n",
        "2024-05-01\n1.5,-2,0.25\n3,0.5,-0.001\n",
        "2024 results\n1.5 -2 0.25\n3 0.5 -0.001\n",
        "2x3 weights;;\n1,5;-2;0,25\n3;0,5;-0,001\n",
        "Title,,,\n,,,\n,1.5,-2,0.25\n,3,0.5,-0.001\n",
        ",0,1,2\n0,1.5,-2,0.25\n1,3,0.5,-0.001\n",
        "A title\n,a,b,c\n7,1.5,-2,0.25\n4,3,0.5,-0.001\n",
        ",Unnamed: 0,a,b,c\n0,0,1.5,-2,0.25\n1,1,3,0.5,-0.001\n",
        "Date,a,b,c\n1 May,1.5,-2,0.25\n2 May,3,0.5,-0.001\n",
        "id,name,a,b,c\n17,red,1.5,-2,0.25\n4,green,3,0.5,-0.001\n",
        "Mg,Na,Al\n1.5,-2,0.25\n3,0.5,-0.001\n",
        "a,time,c\n1.5,-2,0.25\n3,0.5,-0.001\n",
        ",0,1,2\nred,1.5,-2,0.25\ngreen,3,0.5,-0.001\n",
        '"V1" "V2" "V3"\n"1" 1.5 -2 0.25\n"2" 3 0.5 -0.001\n',
        pd.DataFrame(MATRIX).to_string(),
    ],
)
def test_a_matrix_as_it_is_really_saved(saved, content):
    assert read_table(saved(content), TextOptions()).tolist() == MATRIX


@pytest.mark.parametrize(
    "content",
    [
        "1.5\n-2\n0.25",
        'Title\n""\nw\n1.5\n-2\n0.25\n',
        "Table 3.1: weights\n\nw1\n1.5\n-2\n0.25\n",
        "Run 3\nw\n1.5\n\n-2\n0.25\n",
        ",0\n0,1.5\n1,-2\n2,0.25\n",
        ";w\n0;1,5\n1;-2\n2;0,25\n",
        "1,5;\n-2;\n0,25;\n",
    ],
)
def test_a_column_as_it_is_really_saved(saved, content):
    assert read_table(saved(content), TextOptions()).tolist() == COLUMN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("3,0.5\n7,1.5\n1,2.5\n", [[3, 0.5], [7, 1.5], [1, 2.5]]),
        ("a,b\n1,5\n2,5\n", [[1, 5], [2, 5]]),
        ("1, 5\n2, 5\n", [[1, 5], [2, 5]]),
        ("100,200,300\n", [[100, 200, 300]]),
        ("1.240\t25\n2.310\t31\n", [[1.24, 25], [2.31, 31]]),
        ("1.240;0.5\n", [[1.24, 0.5]]),
        ("# row major\n4 2\n5 6\n", [[4, 2], [5, 6]]),
    ],
)
def test_plain_numbers_need_no_flag(saved, content, expected):
    assert read_table(saved(content), TextOptions()).tolist() == expected


@pytest.mark.parametrize("slip", ["O.5", "o.5", "1.O", "l5", "1O", "0.5x", "5 kg", "$5", "5%", "1..5", "-", "None"])
@pytest.mark.parametrize("form", ["{}\n2.5\n3.5\n", "w\n{}\n2.5\n", "{};cat\n2.5;dog\n", "{0};{0}\n2.5;3.5\n"])
def test_a_mistyped_first_entry_is_no_header(saved, slip, form):
    with pytest.raises(InvalidInput, match=r"line [12]"):
        read_table(saved(form.format(slip)), TextOptions())


@pytest.mark.parametrize(
    ("content", "flag", "readings"),
    [
        (
            "0,1,2\n4,5,6\n",
            "--no-header",
            [({"header": True}, [[4, 5, 6]]), ({"header": False}, [[0, 1, 2], [4, 5, 6]])],
        ),
        ("0\n1.5\n", "--header", [({"header": True}, [[1.5]]), ({"header": False}, [[0], [1.5]])]),
        ("0,1.5\n1,2.5\n", "--no-index", [({"index": True}, [[1.5], [2.5]]), ({"index": False}, [[0, 1.5], [1, 2.5]])]),
        ("n,w\n1,5\n2,6\n3,7\n", "--index", [({"index": True}, [[5], [6], [7]])]),
        ("red,1.5\ngreen,3\n", "--index", [({"index": True}, [[1.5], [3]])]),
        ("price,w\nUSD 5,1.5\nUSD 10,3\n", "--index", [({"index": True}, [[1.5], [3]])]),
        ("time,0,1\n0.1,4,5\n0.2,6,7\n", "--index", [({"index": True}, [[4, 5], [6, 7]])]),
        ("date,w\n45292,4\n45299,5\n", "--no-index", [({"index": False}, [[45292, 4], [45299, 5]])]),
        ("a,Start date,b\n4,45292,5\n6,45299,7\n", "--index", [({"index": True}, [[4, 5], [6, 7]])]),
        ("name,w\np,4\nq,6\nAverage,5\n", "row of totals", [({"index": True}, [[4], [6], [5]])]),
        ("id,w\n7,4\n9,6\nMittel,5\n", "--index", []),
        ("name,w\np,4\nq,6\n,10\n", "--index", []),
        ("1,5\n2,5\n", "--decimal", [({"decimal": ","}, [[1.5], [2.5]]), ({"delimiter": ","}, [[1, 5], [2, 5]])]),
        ("Run A, trial B\nw\n1,5\n2,5\n", "--decimal", [({"decimal": ","}, [[1.5], [2.5]])]),
        ("Run 7\n1,5\n2,5\n", "--decimal", [({"decimal": ","}, [[1.5], [2.5]])]),
        (
            "950;870\n1.240;2.310\n",
            "--decimal",
            [({"decimal": ","}, [[950, 870], [1240, 2310]]), ({"decimal": "."}, [[950, 870], [1.24, 2.31]])],
        ),
        ("950\t870\n1.240\t2.310\n", "--decimal", [({"decimal": ","}, [[950, 870], [1240, 2310]])]),
        ("950\n1.240\n", "--decimal", [({"decimal": ","}, [[950], [1240]])]),
        ("1.234,5;2\n", "--decimal", [({"decimal": ","}, [[1234.5, 2]])]),
        ('"1,234,567",2\n', "--decimal", [({"decimal": "."}, [[1234567, 2]])]),
        ("1,5\n2,25\n", "--decimal", [({"decimal": ","}, [[1.5], [2.25]]), ({"delimiter": ","}, [[1, 5], [2, 25]])]),
        ("1,5\n2\n3,5\n", "--decimal", [({"decimal": ","}, [[1.5], [2], [3.5]])]),
        ("1,234\t5\n", "--decimal", [({"decimal": ","}, [[1.234, 5]])]),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(saved, content, flag, readings):
    with pytest.raises(InvalidInput, match=flag):
        read_table(saved(content), TextOptions())
    for options, expected in readings:
        assert read_table(saved(content), TextOptions(**options)).tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# nothing\n\n", "is empty"),
        ("a,b\n", "holds no numbers"),
        ("4,2,3\n4,5\n7,8,9\n", "line 2: the row has 2 entries, but line 3 has 3"),
        ("4,2\n4,5,6\n7,8,9\n", "line 1: the row has 2 entries"),
        ("4 2 3\n4 5 6 7\n7 8 9\n", "line 2: the row has 4 entries"),
        ("4,,3\n4,5,6\n", "line 1, column 2: the cell is empty"),
        (",2.5,3\n4,5,6\n", "line 1, column 1: the cell is empty"),
        ("a,b\n4.5,\n5.5,\n", "line 2, column 2: the cell is empty"),
        ('w\n1.5\n""\n2\n', "line 3, column 1: the cell is empty"),
        ("nan\n1\n2\n", "line 1, column 1: 'nan' is not finite"),
        ("NaN,NaN\n1,2.5\n", "line 1, column 1: 'NaN' is not finite"),
        ("1\n-Inf\n", "line 2, column 1: '-Inf' is not finite"),
        ("1\n1e999\n", "line 2, column 1: '1e999' is not finite"),
        ("1\n#DIV/0!\n2\n", "line 2, column 1: '#DIV/0!' is not finite"),
        ("1.5;#N/A\n2;#N/A\n", "line 1, column 2"),
        ("w\nabout 1.5\n2\n3\n", "line 2: the row has 2 entries"),
        ("a,b,c\noops,2\n4,5,6\n7,8,9\n", "line 2: the row has 2 entries"),
        ('w\n""\n1.5\n2\n', "line 2, column 1: the cell is empty"),
        ("4,,3\n5,,6\n", "line 1, column 2: the cell is empty"),
        ("1.O\n2\n3\n", "line 1, column 1: '1.O' is not a number"),
        ("oops,2,3\n4,5,6\n7,8,9\n", "line 1, column 1: 'oops' is not a number"),
        ("0,oops,3\n4,5,6\n7,8,9\n", "line 1, column 2: 'oops' is not a number"),
        ("1+2j\n3+1j\n", "line 1, column 1"),
        ("1\n2\nTotal\n", "line 3, column 1"),
        ("1.234,5;2\n", "line 1, column 1: .* thousands separators"),
        ("1,5;2.5\n", "line 1, column 2: '2.5' does not fit the decimal mark ','"),
        (b"PK\x03\x04\x14\x00\x00\x00", "is not text"),
    ],
)
def test_a_bad_file_names_the_place(saved, content, message):
    with pytest.raises(InvalidInput, match=message):
        read_table(saved(content), TextOptions())


def test_too_much_text_is_refused(saved, monkeypatch):
    monkeypatch.setattr(table_text, "MAX_TEXT_BYTES", 5)
    with pytest.raises(InvalidInput, match="the limit for text"):
        read_table(saved("1,2,3,4"), TextOptions())


@settings(max_examples=400)
@given(
    values=arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=1, max_side=4), elements=st.floats(-1e30, 1e30))
    | arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=1, max_side=4), elements=st.integers(-2, 3)),
    header=st.booleans(),
    index=st.booleans(),
    named=st.booleans(),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", ".")]),
)
def test_what_pandas_writes_is_read_exactly_or_asks_for_flags(saved, values, header, index, named, dialect):
    values = np.concatenate([values, values[:1]])
    frame = pd.DataFrame(values, columns=[f"c{i}" for i in range(values.shape[1])] if named else None)
    path = saved(frame.to_csv(header=header, index=index, sep=dialect[0], decimal=dialect[1]))
    assert np.array_equal(read_table(path, TextOptions(header, index, *dialect)), values)
    try:
        outcome = read_table(path, TextOptions()).tolist()
    except InvalidInput as error:
        outcome = str(error)
    assert outcome == values.tolist() or "pass --" in outcome


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("1.5,-2,0.25,1\n3,0.5,-0.001,-1\n", None),
        ("Label;a;b;c\n7;1,5;-2;0,25\n2;3;0,5;-0,001\n", None),
        ("1.5,-2,0.25,dog\n3,0.5,-0.001,Cat\n", None),
        ("1.5,-2,0.25,none\n3,0.5,-0.001,mild\n", None),
        ("1.5,-2,0.25,+1\n3,0.5,-0.001,-1\n", None),
        ("label,1x1,1x2,1x3\nYes,1.5,-2,0.25\nno,3,0.5,-0.001\n", None),
        ("a,b,c,kind\n1.5,-2,0.25,True\n3,0.5,-0.001,False\n", None),
        (",0,1,2,y\n0,1.5,-2,0.25,1\n1,3,0.5,-0.001,0\n", None),
        ("0,1,2,label\n1.5,-2,0.25,dog\n3,0.5,-0.001,cat\n", None),
        ("label,0,1,2\n1,1.5,-2,0.25\n0,3,0.5,-0.001\n", None),
        ("1 1.5 -2 0.25\n0 3 0.5 -0.001\n", "first"),
        ("1.5,1,-2,0.25\n3,0,0.5,-0.001\n", "2"),
        (",a,Digit,b,c\n0,1.5,1,-2,0.25\n1,3,0,0.5,-0.001\n", "digit"),
    ],
)
def test_labelled_samples(saved, content, column):
    x, y = read_labelled_table(saved(content), TextOptions(), column)
    assert (x.tolist(), signed_labels(y, 2).tolist()) == (MATRIX, [1, -1])


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("5,1.5\n5,2.5\n6,3.5\n", None, "3 distinct .* --label-column"),
        ("1.5,1\n2.5,0\n", "9", "a number from 1 to 2"),
        ("a,y,class\n1.5,1,0\n2.5,0,1\n", None, "several columns"),
        ("x,y,temperature\n1.5,1,0\n2.5,0,1\n", None, "y may be a coordinate or the labels; .* --label-column"),
        ("1.5,cat\n2.5,NaN\n3.5,cat\n", None, "line 2, column 2: 'NaN'"),
        ("1\n-1\n", None, "no column of data"),
    ],
)
def test_labels_that_cannot_be_used(saved, content, column, message):
    with pytest.raises(InvalidInput, match=message):
        read_labelled_table(saved(content), TextOptions(), column)
