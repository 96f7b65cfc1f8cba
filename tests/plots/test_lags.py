import numpy as np
import pytest
from matplotlib.figure import Figure

import heavytails as ht
from tests.toolkit.test_time import delayed


def test_an_arrow_runs_from_the_past_of_its_source():
    ax = ht.plots.lagged_graph(
        ht.discover(delayed().rename(columns={"a": "$a"})), ax=Figure().gca()
    )
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"\$a", "b"]
    assert ax.get_xticklabels()[0].get_text() == "t − 2"
    (arrow,) = ax.patches
    start, _, end = arrow.get_path().vertices[:3]
    assert np.round([start, end]).tolist() == [[0, 0], [2, 1]]
    assert ht.discover(delayed()).plot(Figure().gca()).get_xticklabels()[-1].get_text() == "t"
    with pytest.raises(ValueError, match="only an order"):
        ht.plots.lagged_graph(ht.Result(order="ab"))


def test_the_innovations_peak_at_the_lag():
    ax = ht.plots.against_lag(delayed(lag=3), "a", "b", lags=5, ax=Figure().gca())
    lags, correlations = ax.lines[1].get_data()
    assert lags[np.argmax(correlations)] == 3
    assert np.abs(correlations[:7]).max() < 0.15


def test_a_column_that_is_not_drawn_is_not_read():
    data = delayed()
    noted = data.assign(note=[f"day {i}" for i in range(len(data))])
    drawn = [ht.plots.against_lag(d, "a", "b", ax=Figure().gca()).lines[1] for d in (data, noted)]
    assert np.array_equal(*(line.get_ydata() for line in drawn))
