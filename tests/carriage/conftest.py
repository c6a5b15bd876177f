import numpy as np
import pytest

from railsense.carriage.detection.detector import Detector
from railsense.core.config.carriage import CarriageConfig
from railsense.sim.carriage.dataset import write_library
from railsense.sim.carriage.wayside import Train, WaysideScenario


@pytest.fixture(scope="session")
def detector():
    return Detector(CarriageConfig())


@pytest.fixture(scope="session")
def wagon_library(tmp_path_factory):
    """The catalogue's first three types."""
    folder = tmp_path_factory.mktemp("carriage") / "library"
    write_library(folder, 3, 160)
    return folder


@pytest.fixture(scope="session")
def whole_train():
    """Three wagons at an even speed, with background before and after; and each one's length in pixels."""
    train = Train(WaysideScenario(seed=3, wagons=3, types=3, height_px=160))
    lengths_m = np.array([design.length_m for design, _ in train.consist])
    places_m = np.arange(3, lengths_m.sum() + 9, 1 / train.optics.lines_per_m)
    return train.lines(places_m), lengths_m * train.optics.lines_per_m
