import pytest

from railsense.evaluation.wheelset.cases import AT_THE_LIMIT, keep_labels
from railsense.sim.wheelset.runs import simulate_runs


@pytest.fixture(scope="session")
def few_labels():
    return keep_labels(simulate_runs(AT_THE_LIMIT, 70, 10, 2001)[0], 50, 0)


@pytest.fixture(scope="session")
def at_limit():
    """Other runs than those of `few_labels`."""
    return simulate_runs(AT_THE_LIMIT, 70, 5, 2002)[0]
