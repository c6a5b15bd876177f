import pytest

pytest.importorskip("distributed")


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    from fleet.made_up import Fleet

    monkeypatch.setattr("railsense.report.page.get_plotlyjs", lambda: b"")  # five megabytes a report
    return Fleet(tmp_path)


class InProcess:
    """Stands in for the cluster where Dask is not what is tested, and notes what it was given."""

    def __init__(self):
        self.replayed = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def expect(self, jobs):
        pass

    def each(self, work, jobs, *shared):
        from railsense.fleet.replaying.cluster import _guarded

        for job in jobs:
            if shared:
                self.replayed.append(job.path.name)
            yield job, _guarded(work, job, *shared)


@pytest.fixture
def cluster(monkeypatch):
    stand_in = InProcess()
    monkeypatch.setattr("railsense.fleet.job.Cluster", lambda *_: stand_in)
    monkeypatch.setattr("railsense.report.page.get_plotlyjs", lambda: b"")
    return stand_in


@pytest.fixture(scope="session")
def samples():
    """Three runs over one oily patch of 120 m, whose middle is 460 m up a straight track. The second goes back."""
    from railsense.sim.fleet.runs import Patch, Trip, drive
    from railsense.sim.fleet.track import Track
    from runs import ONE_AXLE

    driver = [{"seconds": 2}, {"seconds": 1, "action": "traction", "notch": 0.6}]
    trips = [Trip(n, driver, n == 1, n, 1_760_000_000 + 3600 * n, rate_hz=25) for n in range(3)]
    return [list(drive(Track.straight(800), [Patch(400, 120, "oil")], trip, ONE_AXLE)) for trip in trips]


@pytest.fixture
def logs(samples, tmp_path):
    from railsense.sim.locomotive.log import write_log

    (folder := tmp_path / "logs").mkdir()
    for number, run in enumerate(samples):
        write_log(iter(run), folder / f"run{number}.csv")
    return folder
