"""The judge's own arithmetic, against SciPy's and NumPy's."""

import numpy as np
import scipy.special

from stslib.judge import network, odds


def test_log_odds():
    values = np.array([-np.inf, -800, -3.5, 0, 0.25, 40, 800, np.inf])
    np.testing.assert_allclose(odds.expit(values), scipy.special.expit(values), rtol=1e-12)
    chances = np.array([0, 1e-9, 0.3, 0.9, 1])
    np.testing.assert_allclose(odds.logit(chances), scipy.special.logit(chances), rtol=1e-12)


def test_sums_by_owner():
    draw = np.random.default_rng(0)
    rows, owners = draw.normal(size=(3, 50, 7)), draw.integers(9, size=50)
    expected = np.stack([rows[:, owners == owner].sum(axis=1) for owner in range(10)], axis=1)
    np.testing.assert_allclose(network._by_owner(rows, owners, 10), expected)
