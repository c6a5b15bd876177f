"""The track's curves, from its centre line."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.core.arrays import Floats, runs
from railsense.core.track.line import STEP_M, CentreLine

CHORDS_M = (30, 50, 80, 120)  # the noisier the fixes, the longer the chord
TIGHTEST_M = 60.0  # a tighter bend is the receiver's
SHORTEST_M = 80.0  # a receiver's correction looks like a shorter curve
LEAST_TURN_RAD = np.radians(4)


class Curve(NamedTuple):
    start_m: float
    end_m: float
    radius_m: float
    high_rail: int  # the outer one: 0 is left


def find_curves(line: CentreLine, widest_m: float) -> list[Curve]:
    curvature, noise = _steady_curvature(_trusted(line.points), 1 / widest_m)
    curves = []
    for high_rail, bend in enumerate((-curvature, curvature)):
        for start, end in runs(bend > max(0.7 / widest_m, 2 * noise)):
            peak = np.quantile(bend[start:end], 0.9)
            core = start + np.flatnonzero(bend[start:end] >= min(peak / 2, 1 / widest_m + peak / 4))
            width = min(max(round(SHORTEST_M / STEP_M), len(core) // 2), len(core))
            radius_m = width / float(np.convolve(bend[start:end], np.ones(width)).max())  # of its tightest part
            start_m, end_m = line.chainage_m[core[[0, -1]]].tolist()
            turns = bend[start:end].sum() * STEP_M >= LEAST_TURN_RAD and peak > 4 * noise
            if turns and end_m - start_m >= SHORTEST_M and TIGHTEST_M <= radius_m <= widest_m:
                curves.append(Curve(start_m, end_m, radius_m, high_rail))
    return sorted(curves)


def _steady_curvature(points: Floats, faintest: float) -> tuple[Floats, float]:
    """Over the shortest chord at which the faintest curve stands out; and its noise."""
    curvature, noise, last_m = np.empty(0), np.inf, CHORDS_M[0]
    for chord_m in CHORDS_M:
        reach = round(chord_m / STEP_M)
        longer = _curvature(points, reach)
        changes = np.abs(longer[reach:] - longer[:-reach])
        if not (changes > 0).any():
            break
        # Curvature is constant along most of a railway, so its usual change over a chord is noise. Long chords
        # span real changes too, but noise must fall with their length.
        noise = min(1.1 * float(np.quantile(changes[changes > 0], 0.4)), noise * (last_m / chord_m) ** 1.8)
        curvature, last_m = longer, chord_m
        if 5 * noise < faintest:
            break
    return curvature, noise


def _trusted(points: Floats) -> Floats:
    """NaN where GNSS and the tachometer disagree on the length, or the line kinks as no track can.

    Both must go beyond the receiver's usual scatter, which long chords average out.
    """
    if len(points) < 8:
        return points[:0]
    chords_m = np.hypot(*(points[6:] - points[:-6]).T)
    usual_m, bend = _usual(chords_m), _curvature(points, 3)
    misses_m = np.abs(chords_m - usual_m)
    odd = np.pad(misses_m > max(0.2 * usual_m, 10 * _usual(misses_m)), 3)
    odd |= np.abs(bend) > max(1 / TIGHTEST_M, 8 * _usual(np.abs(bend[3:] - bend[:-3])))
    return np.where((np.convolve(odd, np.ones(7), "same") > 0)[:, None], np.nan, points)


def _usual(values: Floats) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan


def _curvature(points: Floats, reach: int) -> Floats:
    """The turn from the chord behind each node to the chord ahead, over their length. Positive to the left.

    Near an end or a gap, it is that of the nearest node that has both chords.
    """
    curvature = np.full(len(points), np.nan)
    for start, end in runs(np.isfinite(points[:, 0])):
        if end - start > 2 * reach:
            chords = (points[start + reach : end] - points[start : end - reach]) @ (1, 1j)
            behind, ahead = chords[:-reach], chords[reach:]
            turn = np.angle(ahead * behind.conj()) / np.maximum((np.abs(ahead) + np.abs(behind)) / 2, 1e-6)
            curvature[start:end] = np.pad(turn, reach, "edge")
    return curvature


def mapped_metres(line: CentreLine, start_m: int, length_m: int) -> NDArray[np.bool_]:
    """For each metre, whether the line is good enough there to tell a curve from straight track."""
    mapped = np.zeros(length_m, bool)
    for start, end in runs(np.isfinite(_trusted(line.points)[:, 0])):
        if (end - start) * STEP_M > 2 * CHORDS_M[-1] or end - start > 0.8 * len(line.points):
            first_m, last_m = line.chainage_m[[start, end - 1]] - start_m + (-2 * STEP_M, 2 * STEP_M)
            mapped[max(int(first_m), 0) : max(int(last_m), 0)] = True
    return mapped
