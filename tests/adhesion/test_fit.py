import numpy as np
import pytest

from railsense.adhesion.fit import levels_off
from railsense.core.contact import POLACH_RAILS, polach


@pytest.mark.parametrize(
    ("slips_m_s", "expected"),
    [
        (np.geomspace(0.001, 2, 40), True),  # most of them below the peak
        (np.linspace(0.01, 2, 40), True),
        (np.r_[np.linspace(0.001, 0.01, 10), np.full(100, 0.01)], False),
    ],
)
def test_the_peak_is_judged_by_slip_and_not_by_the_count_of_points(slips_m_s, expected):
    assert levels_off(slips_m_s, polach(slips_m_s, 10, 1e5, *POLACH_RAILS["dry"])) == expected


def test_scatter_in_the_slip_at_one_force_is_no_peak():
    rng = np.random.default_rng(0)
    assert not levels_off(np.abs(rng.normal(0.06, 0.02, 2000)), rng.normal(0.13, 0.002, 2000))
