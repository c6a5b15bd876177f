"""From the tachometer's pulses to chainage, also after the cart was lifted and turned round."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from railsense.core.arrays import Floats, runs
from railsense.core.config.grease import GreaseConfig
from railsense.core.track.fixes import FEWEST_FIXES, noise_m, pieces
from railsense.core.track.line import CentreLine
from railsense.core.track.plane import Plane

CHORD_M = 15.0
RETRACED_M = 1000.0  # how much of a return trip is compared with the way out
FEWEST_RETRACED_M, FEWEST_RETRACED_S = 40.0, 5.0
STALLED_M = 50.0
DRIFT_M_S = 0.5  # a receiver at a stop wanders more slowly


class Leg(NamedTuple):
    start_s: float
    facing: int  # 1: the cart faces increasing chainage, and its left unit is over the left rail
    origin_m: float  # the chainage of pulse 0


class Course:
    def __init__(self, metres_per_pulse: float, config: GreaseConfig) -> None:
        self.metres_per_pulse = metres_per_pulse
        self.legs = [Leg(-np.inf, -1 if config.direction == "decreasing" else 1, config.start_chainage_m or 0)]
        self.stalled_m = 0.0
        self._missed = np.zeros((2, 1))  # clock, and the metres that the tachometer had missed by then

    def odometer_m(self, clock_s: Floats, pulses: Floats) -> Floats:
        return pulses * self.metres_per_pulse + (np.interp(clock_s, *self._missed) if self.stalled_m else 0)

    def place(self, clock_s: Floats, pulses: Floats) -> tuple[Floats, Floats]:
        """Chainage and facing."""
        starts_s, facings, origins_m = np.array(self.legs).T
        leg = np.searchsorted(starts_s, clock_s, "right") - 1 if len(self.legs) > 1 else np.zeros(len(clock_s), int)
        return origins_m[leg] + facings[leg] * self.odometer_m(clock_s, pulses), facings[leg]

    def extent_m(self, visits: Iterable[Any]) -> tuple[float, float]:
        """The lowest and the highest chainage."""
        ends_m = [f(self.place(each["clock_s"], each["pulses"])[0]) for each in visits for f in (np.min, np.max)]
        return min(ends_m), max(ends_m)

    def move(self, sign: int, shift_m: float) -> None:
        """Chainage becomes sign x chainage + shift."""
        self.legs = [Leg(start_s, sign * facing, sign * origin_m + shift_m) for start_s, facing, origin_m in self.legs]

    def turn_at(self, clock_s: float, pulses: float) -> None:
        odometer_m, last = self.odometer_m(np.array([clock_s]), np.array([pulses]))[0], self.legs[-1]
        self.legs.append(Leg(clock_s, -last.facing, last.origin_m + 2 * last.facing * odometer_m))

    def bridge_stalls(self, clock_s: Floats, pulses: Floats, points: Floats) -> None:
        """Where the count stands still while GNSS shows a steady run, take the distance from GNSS."""
        knots, missed_m = [], 0.0
        for start, end in runs(np.diff(pulses) == 0):
            if end - start < FEWEST_FIXES or np.hypot(*np.ptp(points[start : end + 1], axis=0)) < STALLED_M:
                continue
            labels = pieces(clock_s[start : end + 1], points[start : end + 1])
            times_s, places = clock_s[start : end + 1][labels >= 0], points[start : end + 1][labels >= 0]
            steps_m = np.hypot(*np.diff(places, axis=0).T)
            steps_m = np.sqrt(np.maximum(steps_m**2 - 2 * noise_m(times_s, places) ** 2, 0))  # noise adds length
            if steps_m.sum() < STALLED_M or np.median(steps_m / np.diff(times_s)) < DRIFT_M_S:
                continue
            sign = 1 if pulses[start] >= pulses[max(start - 3, 0)] else -1
            knots.append([times_s, missed_m + sign * np.r_[0, steps_m.cumsum()]])
            missed_m, self.stalled_m = knots[-1][1][-1], self.stalled_m + steps_m.sum()
        if knots:
            self._missed = np.hstack(knots)

    def find_turns(self, plane: Plane, clock_s: Floats, pulses: Floats, points: Floats) -> None:
        """A turned cart goes back along the track while its count goes on. One that reverses counts down."""
        odometer_m = self.odometer_m(clock_s, pulses)
        travel_m = np.abs(np.diff(odometer_m, prepend=odometer_m[:1])).cumsum()
        scatter_m = noise_m(clock_s, points)
        flips = _flips(odometer_m, travel_m, points, max(CHORD_M, 10 * scatter_m))
        for number, (first, last) in enumerate(flips):
            if clock_s[first] < self.legs[-1].start_s:
                continue
            start, end = np.searchsorted(travel_m, (travel_m[first] - RETRACED_M, travel_m[last] + RETRACED_M))
            # A wild fix makes a flip of its own, so the way back is tried both with and without what follows the next.
            for stop in sorted({end, min(end, flips[number + 1][0] if number + 1 < len(flips) else end)}):
                near = slice(start, stop)
                chainage_m = self.place(clock_s[near], pulses[near])[0]
                back = _retraced(plane, chainage_m, points[near], first - start, last - start, 10 + 3 * scatter_m)
                if back is not None and clock_s[stop - 1] - clock_s[last] >= FEWEST_RETRACED_S:
                    self._fold(back, clock_s[first : last + 1], chainage_m[first - start : last + 1 - start])
                    break

    def _fold(self, pivot_m: float, clock_s: Floats, chainage_m: Floats) -> None:
        """The cart was turned where it was slowest near the pivot, or else as it passed it."""
        lengths_m, spans_s = np.abs(np.diff(chainage_m)), np.diff(clock_s)
        apart_m = np.maximum(np.abs((chainage_m[1:] + chainage_m[:-1]) / 2 - pivot_m) - lengths_m / 2, 0)
        link = int(np.argmax(spans_s / (lengths_m + 1) / (1 + (apart_m / 3) ** 2)))
        step_m = chainage_m[link + 1] - chainage_m[link]
        share = np.clip((pivot_m - chainage_m[link]) / step_m, 0, 1) if step_m else 0.5
        last = self.legs[-1]
        self.legs.append(Leg(clock_s[link] + share * spans_s[link], -last.facing, 2 * pivot_m - last.origin_m))


def _flips(odometer_m: Floats, travel_m: Floats, points: Floats, chord_m: float) -> list[tuple[int, int]]:
    """Ranges of fixes within which the way that the cart faces is reversed."""
    ends = np.flatnonzero(np.diff(np.floor(travel_m / chord_m), prepend=-1))
    steps, counted_m = np.diff(points[ends], axis=0), np.diff(odometer_m[ends])
    lengths_m = np.hypot(*steps.T)
    sound = np.flatnonzero(
        (np.abs(counted_m) > chord_m / 2) & (np.abs(lengths_m - np.abs(counted_m)) < 0.3 * lengths_m)
    )
    facing = steps[sound] / (lengths_m * np.sign(counted_m))[sound, None]
    flipped = np.flatnonzero((facing[1:] * facing[:-1]).sum(axis=1) < -0.5)
    return [(ends[sound[each]], ends[sound[each + 1] + 1]) for each in flipped]


def _retraced(plane: Plane, chainage_m: Floats, points: Floats, first: int, last: int, reach_m: float) -> Any:
    """The chainage about which the fixes after `last` mirror those before `first`, if they do."""
    out = CentreLine.from_odometer(plane, chainage_m[: first + 1], points[: first + 1])
    pivots_m = (out.project(points[last:], reach_m).chainage_m + chainage_m[last:]) / 2
    if np.count_nonzero(np.isfinite(pivots_m)) < 3:
        return None
    pivot_m = float(np.median(pivots_m[np.isfinite(pivots_m)][:100]))
    misses_m = np.hypot(*(out.points_at(2 * pivot_m - chainage_m[last:]) - points[last:]).T)
    compared, between_m = np.isfinite(misses_m), chainage_m[first : last + 1]
    if not between_m.min() - reach_m <= pivot_m <= between_m.max() + reach_m or not compared.any():
        return None
    far_enough = np.ptp(chainage_m[last:][compared]) >= FEWEST_RETRACED_M
    return pivot_m if far_enough and np.mean(misses_m[compared] < reach_m) >= 0.7 else None
