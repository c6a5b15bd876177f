"""Splits a train's picture into vehicles."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.signal import find_peaks
from scipy.special import expit

from railsense.carriage.detector import Detector, Maps, decode_boxes
from railsense.carriage.tiles import CELL_PX

MIN_JOINT, LIKELY_JOINT = 0.35, 0.12  # the network's confidence; the second, where the bogies agree
SHORTEST = 0.8  # picture heights: a vehicle, seen from far off
LONGEST_GAP = 0.6  # a shorter stretch with no train in it is part of the train


def find_vehicles(maps: Maps) -> list[tuple[int, int]]:
    """Each vehicle's first and last column, in the detector's pixels."""
    joint, train = expit(maps["columns"][:, 0])
    rows = maps["boxes"].shape[1]
    present = median_filter(train, 2 * round(LONGEST_GAP * rows / 4) + 1, mode="nearest") > 0.5
    edges = np.flatnonzero(np.diff(np.r_[0, present, 0])).reshape(-1, 2)
    trains: list[list[int]] = []
    for start, end in edges.tolist():
        if trains and start - trains[-1][1] < LONGEST_GAP * rows:
            trains[-1][1] = end
        else:
            trains.append([start, end])
    peaks = find_peaks(
        joint, height=np.where(_between_bogies(maps), LIKELY_JOINT, MIN_JOINT), distance=SHORTEST * rows
    )[0]
    vehicles: list[tuple[int, int]] = []
    for start, end in trains:
        inner = peaks[(peaks > start + SHORTEST * rows / 2) & (peaks < end - SHORTEST * rows / 2)]
        middles = [np.average(peak + np.arange(-2, 3) + 0.5, weights=joint[peak - 2 : peak + 3]) for peak in inner]
        if end - start >= SHORTEST * rows:
            vehicles += pairwise(round(cell * CELL_PX) for cell in (start, *middles, end))
    return vehicles


def _between_bogies(maps: Maps) -> NDArray[np.bool_]:
    """The columns between two bogies that are nearer to each other than to the next: the ends of two wagons."""
    heat = expit(maps["boxes"][0]).max(axis=0)  # the general detector's first class
    bogies = find_peaks(heat, height=0.4, distance=4)[0]
    spans, between = np.diff(bogies), np.zeros(len(heat), bool)
    for index, span in enumerate(spans):
        beside = np.r_[spans[max(0, index - 1) : index], spans[index + 1 : index + 2]]
        between[bogies[index] : bogies[index + 1]] = len(beside) > 0 and span < beside.min()
    return between


def uprightness(detector: Detector, small: NDArray) -> float:
    """Positive if the picture is the right way up, negative if upside down: the running gear is underneath."""
    gear = [detector.card.classes.index(name) for name in ("bogie", "wheel")]

    def evidence(picture: NDArray) -> float:
        corners, classes, confidences = decode_boxes(detector.maps(picture)["boxes"])
        low = corners[:, 1] + corners[:, 3] > len(picture)
        return float((confidences**2)[np.isin(classes, gear) & low].sum())

    return evidence(small) - evidence(small[::-1])
