import numpy as np
import pytest
from matplotlib.figure import Figure

import heavytails as ht

X, Y = r"$\bad$ <b>", "débit"


@pytest.fixture(scope="module")
def data():
    return ht.LinearSEM({(X, Y): 1}).sample(500, rng=0)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_scatter_marks_the_extreme_rows_and_both_thresholds(data, ax):
    assert ht.plots.pair_scatter(data, X, Y, k=10, ax=ax) is ax
    body, only_x, only_y, both, vertical, horizontal = ax.lines
    assert sum(len(line.get_xdata()) for line in (body, only_x, only_y, both)) == len(data)
    assert sorted([*only_x.get_xdata(), *both.get_xdata()]) == sorted(data[X].nlargest(10))
    assert vertical.get_xdata()[0] == data[X].nlargest(10).min()
    assert horizontal.get_ydata()[0] == data[Y].nlargest(10).min()
    ax.figure.draw_without_rendering()  # would fail if the name were read as a formula


def test_scatter_of_ranks_in_both_tails(data, ax):
    ht.plots.pair_scatter(data, X, Y, k=10, tail="both", ranks=True, ax=ax)
    assert [line.get_xdata()[0] for line in ax.lines[4::2]] == pytest.approx([496 / 501, 5 / 501])


def test_heatmap_has_the_conditioning_variable_in_its_rows(data, ax):
    matrix = ht.tail_coefficients(data)
    assert ht.plots.coefficient_heatmap(matrix, ax=ax) is ax
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), matrix)
    assert "given" in ax.get_ylabel()
    assert matrix.index.name is None
    ax.figure.draw_without_rendering()


def test_heatmap_refuses_raw_data(data):
    with pytest.raises(ValueError, match=r"pass tail_coefficients\(data\)"):
        ht.plots.coefficient_heatmap(data)


def test_curves_are_the_estimates_and_lie_in_their_bands(data, ax):
    assert ht.plots.coefficients_against_k(data, X, Y, ks=[40, 10], rng=0, ax=ax) is ax
    for line, band, pair in zip(ax.lines[:2], ax.collections, [(X, Y), (Y, X)], strict=True):
        expected = [ht.tail_coefficients(data, k=k).loc[pair] for k in (10, 40)]
        assert line.get_ydata() == pytest.approx(expected)
        assert band.get_paths()[0].contains_point((25, np.mean(expected)))
    ax.figure.draw_without_rendering()


def test_default_ks_fit_a_small_table(data, ax):
    ht.plots.coefficients_against_k(data.head(12), X, Y, rng=0, ax=ax)
    assert list(ax.lines[0].get_xdata()) == [4, 5, 6]


@pytest.mark.parametrize(("ks", "message"), [([], "at least one"), ([500], "from 2 to 499")])
def test_bad_ks_are_refused(data, ks, message):
    with pytest.raises(ValueError, match=message):
        ht.plots.coefficients_against_k(data, X, Y, ks=ks)
