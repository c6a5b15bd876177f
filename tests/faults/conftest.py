import pytest

from railsense.core.samples import NS
from railsense.messages import topics
from railsense.pipeline.chain import run_as_recorded
from railsense.sim.faults import on_time
from runs import COAST, ONE_AXLE, pull, simulate


@pytest.fixture(scope="session")
def clean():
    """One axle probing the peak of a wet rail for 11 s. Every fault is derived from this."""
    return list(on_time(simulate(COAST, pull(1.2), seconds=11)))


@pytest.fixture(scope="session")
def filmed():
    """Dry rail with oil from 60 m to 75 m, which the first axle crosses between 4 s and 5 s."""
    route = [{"length_m": 60, "surface": "dry"}, {"length_m": 15, "surface": "oil"}, {"length_m": 1, "surface": "dry"}]
    return list(on_time(simulate(COAST, route=route, seconds=9, camera={"rate_hz": 10, "jpeg": False})))


@pytest.fixture(scope="session")
def play():
    def results(arrivals, kind, config=ONE_AXLE):
        """Each result of a kind, with the time in seconds at which it came out."""
        now_ns = 0

        def clocked():
            nonlocal now_ns
            for arrival in arrivals:
                now_ns = arrival[0]
                yield arrival

        samples = run_as_recorded(clocked(), [topics.AXLES, topics.IMAGE], config)
        return [(now_ns / NS, sample) for sample in samples if type(sample) is kind]

    return results
