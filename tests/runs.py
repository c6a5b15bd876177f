"""Short simulated runs, for tests to share."""

import csv

import numpy as np

from railsense.core.config import Config
from railsense.core.samples import NS, AdhesionEstimate, SimTruth
from railsense.messages.topics import AXLES, INPUTS
from railsense.pipeline.chain import run_in_order
from railsense.sim.locomotive.scenario import Scenario
from railsense.sim.locomotive.simulation import Simulation

ONE_AXLE = Config().override({"vehicle.axle_positions_m": [0]})
COAST = {"seconds": 2}


def pull(share, seconds=60, **more):
    return {"seconds": seconds, "action": "traction", "share_of_peak": share, **more}


def scenario(*driver, surface="wet", seconds=15, **values):
    plain = {"route": [{"length_m": 1, "surface": surface}], "camera": {"rate_hz": 0}, "perturbation": 0}
    return Scenario.model_validate({**plain, "driver": driver, "seconds": seconds, **values})


def simulate(*driver, config=ONE_AXLE, **values):
    return list(Simulation(scenario(*driver, **values), config))


def drive(samples, config=ONE_AXLE, *, camera=False):
    return list(run_in_order(samples, INPUTS if camera else [AXLES], config))


def only(kind, samples, after_s=0.0, before_s=np.inf):
    return [each for each in samples if type(each) is kind and after_s * NS <= each.stamp_ns < before_s * NS]


def column(samples, name):
    return np.array([getattr(sample, name) for sample in samples])


def against_truth(results, after_s, name="mu_max", axle=0):
    """A field of each estimate, over the true maximum."""
    truth = np.array([each.mu_max[axle] for each in only(SimTruth, results, after_s)])
    return column([each.axles[axle] for each in only(AdhesionEstimate, results, after_s)], name) / truth


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def agreement(one, other):
    """The share of two adhesion tables' rows whose mu_max is the same within 0.001."""
    first, second = ({(row["time_s"], row["axle"]): row["mu_max"] for row in read_csv(path)} for path in (one, other))
    both = first.keys() & second.keys()
    same = sum(abs(float(first[key] or -1) - float(second[key] or -1)) <= 0.001 for key in both)
    return same / len(first.keys() | second.keys())
