import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from yett_models.data import read_dataset
from yett_models.data.description import describe_data
from yett_models.data.lossless import coarsest_grid
from yett_models.errors import DataError


def columns_of(paths, **options):
    return {column.name: column for column in describe_data(paths, **options).columns}


@pytest.mark.parametrize(
    ("cells", "step", "bits"),
    [
        ("4.3 7.9 5.0", 0.1, 6),
        ("0 0.2 0.5", 0.1, 3),  # the least gap, 0.2, would miss 0.5
        ("0 1 255", 1, 8),
        ("0 1 256", 1, 9),
        ("1005 1015 1035", 10, 2),
        ("-0.25 0.5", 0.75, 1),
        ("1e-7 3e-7 1e-6", 1e-7, 4),
        ("7 7.0", None, 0),
        ("7 ?", None, 1),
        ("0 1 3 NaN", 1, 3),
        ("0 1 inf -inf", 1, 2),
        ("-1.7e308 1.7e308", 1.7976931348623157e308, 1),
        ("tcp udp TCP. icmp gre", None, 2),
        ("tcp udp icmp gre ?", None, 3),
    ],
)
def test_bits_give_a_code_to_every_step_and_special_cell(write, cells, step, bits):
    text = "x,label\n" + "".join(f"{cell},a\n" for cell in cells.split())
    column = columns_of(write(text))["x"]
    assert (column.step, column.bits) == (step, bits)


@given(
    st.lists(st.integers(0, 10**6), max_size=20),
    st.integers(1, 999),
    st.integers(-(10**6), 10**6),
    st.integers(-25, 25),
)
def test_grid_of_built_values_is_the_one_they_were_built_on(places, step, start, exponent):
    places = sorted({0, 1, *places})
    values = np.array([float(Decimal(start + step * n).scaleb(exponent)) for n in places])
    grid = coarsest_grid(values)
    assert grid.points == places[-1] + 1
    assert math.isclose(grid.step, step * 10.0**exponent, rel_tol=1e-6)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=8))
def test_any_doubles_lie_on_their_grid_and_on_no_coarser_one(values):
    distinct = np.unique([0.1, 0.7, *values])
    grid = coarsest_grid(distinct)
    exact = [Fraction(repr(value)) for value in distinct.tolist()]
    places = [(value - exact[0]) / grid.step for value in exact]
    assert all(place.denominator == 1 for place in places)
    assert (math.gcd(*map(int, places)), places[-1] + 1) == (1, grid.points)


def test_single_precision_adds_no_bits(tmp_path):
    table = pa.table({"x": pa.array([4.3, 7.9, 5.0], pa.float32())})
    parquet.write_table(table, tmp_path / "t")
    assert columns_of(tmp_path / "t")["x"].bits == 6


def test_columns_are_left_out_as_in_training(write):
    rows = [
        f"{n},10.0.0.{n},{n % 7},{n % 7},,{'ab'[n % 2]},{['normal', 'dos'][n % 2]},{n % 2}"
        for n in range(80)
    ]
    paths = write("\n".join(["n,peer,size,size,void,kind,result,label", *rows, ""]))
    found = describe_data(paths)
    left_out = {column.name: column.left_out for column in found.columns if column.left_out}
    assert set(left_out) == {"n", "peer", "size.1", "void", "result"}
    assert left_out == read_dataset(paths).left_out
    assert (found.rows, found.classes, found.benign) == (80, {"0": 40, "1": 40}, ("0",))
    kinds = "number category number number empty category category label"
    assert [column.kind for column in found.columns] == kinds.split()


def test_table_with_no_label_is_described(write):
    found = describe_data(write("type,b\n1,2.5\n,inf\n3,-1\n"))
    a, b = found.columns
    assert (found.label, found.classes, found.unlabelled) == (None, {}, 3)
    assert (a.minimum, a.maximum, a.missing, a.distinct) == (1, 3, 1, 2)
    assert (b.minimum, b.maximum, b.missing, b.infinite) == (-1, 2.5, 0, 1)


def test_column_that_training_refuses_is_shown_with_the_place(write):
    column = columns_of(write("x,label\n1,a\n2,a\noops,b\n4,b\n"))["x"]
    assert column.kind == "mixed"
    assert "line 4, column 'x': 'oops' is not a number" in column.problem


def test_later_file_may_lack_only_a_column_that_is_left_out(write):
    first = write("sport,x,label\n9,1,a\n8,2,b\n")
    columns = columns_of(first + write("Label;X\nb;5\n", "more.csv"))
    assert (columns["sport"].missing, columns["x"].maximum) == (1, 5)
    with pytest.raises(DataError, match="has no column 'x'"):
        describe_data(first + write("sport,label\n1,b\n", "less.csv"))


def test_benign_name_must_be_a_class(write):
    paths = write("x,label\n1,ok\n2,bad\n")
    assert describe_data(paths, benign=["OK"]).benign == ("ok",)
    with pytest.raises(DataError, match="no row has the label 'fine'"):
        describe_data(paths, benign=["fine"])


def test_iris_needs_at_most_six_bits(public_data):
    columns = describe_data(public_data / "uci" / "iris.data").columns
    assert [column.bits for column in columns] == [6, 5, 6, 5, 2]
    assert (columns[0].minimum, columns[0].maximum, columns[0].step) == (4.3, 7.9, 0.1)


def test_one_name_stands_for_a_list_of_one(tmp_path):
    (path := tmp_path / "rows.csv").write_text("id,ash,hue,label\n1,2,3,4\n2,5,7,5\n")
    dataset = read_dataset(path, drop="ash", keep="id", benign=4)
    assert (list(dataset.schema.names), dataset.benign) == (["id", "hue"], ("4",))
    assert describe_data(path, benign=4).benign == ("4",)
