"""Adjusting for groups and covariates."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from heavytails._core.context import adjusted
from heavytails._core.table import check_table


def panel(units, rows, noise, rng, p=2):
    """Columns that share nothing but the effects of their units."""
    rng = np.random.default_rng(rng)
    effects = 3 * rng.normal(size=(units, 1)) + rng.normal(size=(units, p))
    values = effects.repeat(rows, axis=0) + noise.rvs((units * rows, p), random_state=rng)
    return pd.DataFrame(values).assign(unit=np.arange(units).repeat(rows))


def adjust(data, given="unit"):
    return adjusted(check_table(data, given=given, gaps=True, few_valued=True))


def assert_independent(table):
    """The scores of the 190 pairs of 20 columns must look standard normal."""
    z = np.corrcoef(table.ranks)[np.triu_indices(table.p, 1)] * np.sqrt(table.n)
    assert abs(z.mean()) < 0.4
    assert 0.8 < z.std() < 1.25


@pytest.mark.parametrize("noise", [stats.norm(), stats.t(3), stats.cauchy()])
@pytest.mark.parametrize(("units", "rows"), [(50, 20), (100, 5), (300, 2)])
def test_a_test_keeps_its_level_in_large_and_tiny_groups(units, rows, noise):
    table = adjust(panel(units, rows, noise, rng=0, p=20))
    assert table.n == units * (rows - 1)
    assert_independent(table)


def test_two_factors_and_a_curved_covariate_are_removed_together():
    data = panel(50, 20, stats.t(3), rng=0, p=20)
    rng = np.random.default_rng(1)
    batch, age = rng.choice(list("xyz"), 1_000), rng.standard_cauchy(1_000)
    data[list(range(20))] += (4 * (batch == "y") + age + 4 / (1 + age**2))[:, None]
    assert_independent(adjust(data.assign(batch=batch, age=age), ["age", "unit", "batch"]))


def test_linear_equations_stay_true():
    data = panel(40, 4, stats.cauchy(), rng=0)
    data[2] = 2 * data[0] - data[1] + data["unit"] ** 2
    a, b, c = adjust(data).columns
    assert np.ptp(c - 2 * a + b) < 1e-3


def test_a_shock_does_not_leak_into_its_group():
    data = panel(50, 20, stats.norm(), rng=0)
    data.loc[7, 0] += 1e6
    values = adjust(data).columns[0]
    assert np.sum(np.abs(values - np.median(values)) > 6) == 1


def test_layout_names_and_units_change_nothing_and_gaps_stay():
    data = panel(30, 4, stats.t(2), rng=0)
    data.loc[::7, 0] = np.nan
    other = data.assign(unit="u" + (99 - data["unit"]).astype(str)).sample(frac=1, random_state=0)
    other[1] *= 1e7
    expected = adjust(data).to_pandas()
    found = adjust(other.iloc[:, ::-1]).to_pandas().sort_index()[[0, 1]] / [1, 1e7]
    pd.testing.assert_frame_equal(found, expected)
    assert expected[0].isna().equals(data.loc[expected.index, 0].isna())


def test_a_column_that_is_constant_in_each_group_is_refused():
    data = panel(30, 4, stats.t(2), rng=0).assign(size=lambda d: np.sin(d["unit"]))
    with pytest.raises(ValueError, match=r"Column 'size' follows from.*'unit'"):
        adjust(data)


def test_a_column_that_the_context_determines_is_refused():
    data = panel(30, 4, stats.t(2), rng=0)
    with pytest.raises(ValueError, match="'twice' follows from"):
        adjust(data.assign(twice=2 * data[0]), 0)
