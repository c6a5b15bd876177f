"""Splits a train's picture into vehicles."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.signal import find_peaks
from scipy.special import expit

from railsense.carriage.detection.detector import Detector, Maps, decode_boxes
from railsense.carriage.detection.tiles import CELL_PX

MIN_JOINT = 0.4  # the network's confidence
# In picture heights:
SHORTEST = 0.8  # a vehicle, seen from far off
LONGEST_GAP = 0.6  # a shorter stretch with no train in it is part of the train
LONGEST_PLAIN = 5.0  # and so is this, if it is not the background: a plain side looks like an empty track


def find_vehicles(maps: Maps, surely: NDArray[np.bool_], maybe: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Each vehicle's first and last column, in the detector's pixels.

    `surely` and `maybe` run along the picture, and say where the train is by other evidence than the network's.
    """
    joint, train = expit(maps["columns"][:, 0])
    surely, maybe = (marks[np.linspace(0, len(marks) - 1, len(train)).astype(int)] for marks in (surely, maybe))
    rows = maps["boxes"].shape[1]
    present = median_filter(np.maximum(train, surely), 2 * round(LONGEST_GAP * rows / 4) + 1, mode="nearest") > 0.5
    trains: list[list[int]] = []
    for start, end in np.flatnonzero(np.diff(np.r_[0, present, 0])).reshape(-1, 2).tolist():
        gap = maybe[trains[-1][1] if trains else 0 : start]
        if trains and len(gap) < LONGEST_PLAIN * rows and (~gap).sum() < LONGEST_GAP * rows:
            trains[-1][1] = end
        else:
            trains.append([start, end])
    peaks = find_peaks(joint, height=MIN_JOINT, distance=SHORTEST * rows)[0]
    vehicles: list[tuple[int, int]] = []
    for start, end in trains:
        inner = peaks[(peaks > start + SHORTEST * rows / 2) & (peaks < end - SHORTEST * rows / 2)]
        middles = [np.average(peak + np.arange(-2, 3) + 0.5, weights=joint[peak - 2 : peak + 3]) for peak in inner]
        if end - start >= SHORTEST * rows:
            vehicles += pairwise(round(cell * CELL_PX) for cell in (start, *middles, end))
    return vehicles


def both_ways(detector: Detector, small: NDArray) -> Maps:
    """The maps, with the columns' averaged over the picture and its mirror: a door seldom fools the network twice."""
    whole = np.pad(small, ((0, 0), (0, -small.shape[1] % CELL_PX)), mode="edge")
    maps = detector.maps(whole)
    return maps | {"columns": (maps["columns"] + detector.maps(whole[:, ::-1])["columns"][..., ::-1]) / 2}


def uprightness(detector: Detector, small: NDArray) -> float:
    """Positive if the picture is the right way up, negative if upside down: the running gear is underneath."""
    gear = [detector.card.classes.index(name) for name in ("bogie", "wheel")]

    def evidence(picture: NDArray) -> float:
        corners, classes, confidences = decode_boxes(detector.maps(picture)["boxes"])
        low = corners[:, 1] + corners[:, 3] > len(picture)
        return float((confidences**2)[np.isin(classes, gear) & low].sum())

    return evidence(small) - evidence(small[::-1])
