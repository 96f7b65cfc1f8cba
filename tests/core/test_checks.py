"""Files as people save them. What every method must do is in test_contract.py."""

import io

import numpy as np
import pandas as pd
import pytest

from heavytails._core.table import check_table

ROWS = [f"{a:.2f},{b:.2f}" for a, b in np.random.default_rng(0).standard_t(2, (40, 2))]


def read(*lines):
    return pd.read_csv(io.StringIO("\n".join(lines)))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("-", "mark for a missing value"),
        ("#DIV/0!", "mark for a missing value"),
        ("−1.5", "typographic dash"),
        ("(1.5)", "accountant's negative"),
        ('"1,234.5"', "thousands separator"),
        ("12 mm", "unit or a symbol"),
        ("2020-01-31", "dates"),
        ("roughly 3", "row 40 among numbers"),
    ],
)
def test_a_cell_that_is_not_a_number_is_diagnosed(cell, cause):
    with pytest.raises(ValueError, match=f"Column 'rain' is not numeric.*{cause}"):
        check_table(read("rain,river", *ROWS, f"{cell},1"))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["Report,", "rain,river", *ROWS], "row 0 among numbers.*skiprows"),
        (["Report", "rain,river", *ROWS], "header under a title.*skiprows"),
        (["rain,river", "mm,m3/s", *ROWS], "row 0 among numbers.*units"),
        (["rain,river", *ROWS, "Source: gauges,"], "row 40 among numbers.*skipfooter"),
        (["rain,river", *ROWS, "rain,river", *ROWS], "row 40.*repeated header"),
        (ROWS, "no header"),
    ],
)
def test_a_line_that_is_not_data_is_diagnosed(lines, cause):
    with pytest.raises(ValueError, match=cause):
        check_table(read(*lines))


def test_a_file_name_is_not_data():
    with pytest.raises(ValueError, match=r"read_csv\('rivers.csv'\)"):
        check_table("rivers.csv")


def test_a_sorted_table_of_ranks_has_no_row_counter():
    ranks = read("rain,river", *ROWS).rank(method="first").sort_values("rain")
    assert check_table(ranks).names == ("rain", "river")


def test_masked_values_count_as_missing():
    values = np.ma.masked_greater(read("rain,river", *ROWS).to_numpy(), 2)
    assert check_table(values).n_incomplete == (values.mask.sum(axis=1) == 1).sum() > 0


def test_a_gap_beside_a_trailing_comma_costs_one_row():
    table = check_table(read("rain,river,", *(f"{row}," for row in ROWS), ",1,"))
    assert (table.names, table.n, table.n_incomplete) == (("rain", "river"), len(ROWS), 1)
