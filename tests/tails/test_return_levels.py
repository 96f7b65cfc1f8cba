import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import heavytails as ht
from tests.support import SEED

DAYS = pd.date_range("1980", "2019-12-31")


@pytest.fixture
def rain():
    return pd.Series(np.random.default_rng(SEED).pareto(4, len(DAYS)), DAYS, name="rain")


def century(x, **options):
    return ht.fit_gpd(x, threshold=1.5).return_level(100, **options).estimate


def test_a_return_level_is_the_quantile_of_its_period(rain):
    fit = ht.fit_gpd(rain, threshold=1.5)
    levels = fit.return_level([1, 10, 100])
    assert levels.estimate == pytest.approx([fit.quantile(1 - 1 / (365.25 * t)) for t in levels.at])
    one = pickle.loads(pickle.dumps(fit)).return_level(10)
    assert (one.estimate, *one.interval) == pytest.approx(
        (levels.estimate[1], levels.interval[0][1], levels.interval[1][1])
    )
    assert "record of 40 years" in repr(levels)


def test_the_years_survive_every_way_of_keeping_the_record(rain):
    forms = [
        rain[::-1],
        rain.set_axis(DAYS.strftime("%d %b %Y")),
        rain[rain > 0.3],  # a list of wet days
        pd.concat([rain, 0.001 * rain[::7]]),  # some days have two claims
        rain.set_axis(DAYS + pd.to_timedelta(5_000 * (DAYS.year >= 2000), "D")),  # a break
    ]
    expected = century(rain.to_numpy(), per_year=365.25)
    assert [century(x) for x in forms] == pytest.approx([expected] * len(forms), rel=0.002)


def test_empty_rows_are_no_years_of_observation(rain):
    holed = rain.mask(np.random.default_rng(SEED + 1).random(len(rain)) < 0.3)
    assert ht.fit_gpd(holed, threshold=1.5).record_years() == pytest.approx(28, rel=0.02)


def test_declustering_keeps_the_meaning_of_years_and_quantiles(rain):
    floods = np.maximum(rain, 0.9 * rain.shift(fill_value=0))  # each storm lasts two days
    events = ht.decluster(floods, threshold=1.5, run=1)
    undated = ht.decluster(floods.to_numpy(), threshold=1.5, run=1)
    found = century(events)
    assert found == pytest.approx(century(rain), rel=0.1)
    assert [century(events["rain"]), century(undated, per_year=365.25)] == pytest.approx(
        [found] * 2
    )
    assert ht.fit_gpd(events, threshold=1.5).quantile(1 - 1 / 36_525) == pytest.approx(found)
    assert ht.fit_gpd(events[:"1999"], threshold=1.5).record_years() == pytest.approx(20, rel=0.05)


@pytest.mark.parametrize("shape", [-0.2, 0.1, 0.5, 1.5])
def test_the_ends_of_a_gev_interval_lie_on_the_profile(shape):
    maxima = stats.genextreme.rvs(-shape, 50, 3, 80, random_state=np.random.default_rng(SEED))
    fit = ht.fit_gev(maxima)
    law = stats.genextreme(-fit.shape, fit.location, fit.scale)
    found = fit.return_level(100)
    assert found.estimate == pytest.approx(law.isf(0.01))

    def loss(parameters, level):
        c, location = parameters
        scale = (level - location) / stats.genextreme.isf(0.01, c)
        return stats.genextreme.nnlf((c, location, scale), maxima)

    for end in found.interval:
        best = optimize.fmin(loss, [0, fit.location], (end,), full_output=True, disp=False)[1]
        assert 2 * (best + law.logpdf(maxima).sum()) == pytest.approx(stats.chi2.isf(0.05, 1), 0.01)


@pytest.mark.parametrize(("unit", "origin"), [(1e-100, 0), (1e100, 0), (3, -1e6)])
def test_gev_follows_units_and_origin(unit, origin):
    maxima = np.random.default_rng(SEED).gumbel(size=60)
    plain, moved = (ht.fit_gev(x).return_level(50) for x in (maxima, unit * maxima + origin))
    assert (np.array(moved.interval) - origin) / unit == pytest.approx(plain.interval, rel=1e-3)


def test_expected_shortfall_is_the_mean_beyond_the_quantile(rain):
    fit = ht.fit_gpd(rain, threshold=1.5)
    law = stats.genpareto(fit.shape, 1.5, fit.scale)
    found = fit.expected_shortfall(0.999)
    assert found.estimate == pytest.approx(law.expect(lb=fit.quantile(0.999), conditional=True))
    assert found.interval[0] < found.estimate < found.interval[1] < np.inf


@pytest.mark.parametrize(
    ("shape", "infinite"), [(0.3, []), (0.9, [2]), (1.1, [1, 2]), (2, [0, 1, 2])]
)
def test_a_shortfall_is_infinite_where_the_shape_reaches_one(shape, infinite):
    x = np.random.default_rng(SEED).permutation(
        stats.genpareto.isf(np.arange(0.5, 100) / 100, shape)
    )
    found = ht.fit_gpd(x, threshold=0).expected_shortfall(0.99)
    values = np.array([found.interval[0], found.estimate, found.interval[1]])
    assert np.flatnonzero(np.isinf(values)).tolist() == infinite
    assert (values > 0).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.return_level(100), "Pass per_year="),
        (
            lambda fit: fit.return_level([100, 0.01], per_year=10),
            "years must be a finite number above",
        ),
        (lambda fit: fit.return_level(np.inf, per_year=10), "years must be a finite"),
        (lambda fit: fit.return_level("100y", per_year=10), "years must be a finite number.*100y"),
        (lambda fit: fit.return_level(100, per_year=0), "per_year must be"),
        (lambda fit: fit.expected_shortfall(0.5), "covers only quantiles from"),
        (lambda fit: fit.expected_shortfall(99), "between 0 and 1"),
        (
            lambda fit: ht.fit_gev(fit.excesses).return_level(1),
            "blocks must be a finite number above 1",
        ),
        (lambda fit: ht.fit_gev(np.r_[np.zeros(30), fit.excesses[-20:]]), "no peak"),
    ],
)
def test_refusals(rain, call, message):
    with pytest.raises(ValueError, match=message):
        call(ht.fit_gpd(rain.to_numpy(), threshold=1.5))
