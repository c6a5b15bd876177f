"""The points of a creep curve, from a table of measurements or from a recording."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from railsense.adhesion.bayes.estimator import PEAK_SEEN
from railsense.adhesion.evidence.wheel import CLEAR_NS, CUT, TOO_FAST
from railsense.adhesion.fit import MIN_POINTS, Points, levels_off
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.notice import Progress
from railsense.core.samples import LONG_AGO_NS, NS, UNKNOWN, AdhesionEstimate, AdhesionEvent, WheelsetState
from railsense.core.thinned import Thinned
from railsense.pipeline.replay import CAMERA_AND_AXLES, replay
from railsense.recordings.layout import is_bag
from railsense.recordings.tables import columns as unit
from railsense.recordings.tables.columns import Columns, scaled

MAX_POINTS = 10_000
MIN_LOG_POINTS = 50
MAX_CURVES = 12
_UNITS = {
    "creepage_pct": scaled(unit.RATIO, 100),
    "creepage": unit.RATIO,
    "creep_m_s": unit.SPEED,
    "traction_coefficient": unit.RATIO,
    "mu": unit.RATIO,
    "vehicle_speed_m_s": unit.SPEED,
}


def read_points(path: Path, config: Config, speed_m_s: float, progress: Progress = lambda _: None) -> list[Points]:
    """One set for each surface. `speed_m_s` is for a table of points that does not give its own."""
    if not is_bag(path):
        columns = Columns(path, _UNITS, config.columns)
        if columns.first(traction_coefficient=1, mu=1) or columns.first(creepage_pct=1, creepage=1):
            return [_measured(path, columns, speed_m_s, progress)]
    return _driven(path, config, progress)


def _measured(path: Path, columns: Columns, speed_m_s: float, progress: Progress) -> Points:
    columns.refuse_unknown()
    velocity = columns.first(creep_m_s=1)
    found = (
        velocity or columns.required(creepage_pct=0.01, creepage=1),
        columns.required(traction_coefficient=1, mu=1),
        columns.find("vehicle_speed_m_s"),
    )
    rows: Thinned[tuple[float, ...]] = Thinned(MAX_POINTS)
    for block in columns.table.blocks():
        progress(columns.table.progress)
        values = [block.numbers(f.columns[0]) * f.factor if f else [speed_m_s] * len(block.lines) for f in found]
        for row in np.abs(np.array(values).T):
            if np.isfinite(row).all() and row[2] > 0:
                rows.add(row)
    creep, mu, speeds = np.reshape(rows.items, (-1, 3)).T
    if len(np.unique(creep)) < MIN_POINTS or not mu.any():
        raise InputError(f"{path}: a fit needs a force at {MIN_POINTS} or more different creeps")
    if mu.max() > 1:
        raise InputError(
            f"{path}: a traction coefficient of {mu.max():g} is over 1; if it is in %, say so with --column"
        )
    slip_m_s = creep if velocity else creep * speeds
    return Points(slip_m_s, speeds, mu, levels_off(slip_m_s, mu))


def _driven(path: Path, config: Config, progress: Progress) -> list[Points]:
    """The first axle's samples that the estimator takes as evidence, less those during a torque cut."""
    groups: dict[str, Thinned[tuple[float, float, float]]] = defaultdict(lambda: Thinned(MAX_POINTS))
    past_peak: set[str] = set()
    unlabelled = ""
    last_ns, last_m_s, last_surface, clear_ns, measured_speed = LONG_AGO_NS, 0.0, "", LONG_AGO_NS, False
    with replay(path, config.override({"adhesion.method": "bayes"}), with_truth=False, stages=CAMERA_AND_AXLES) as run:
        for sample in run.reporting(progress):
            if type(sample) is WheelsetState:
                measured_speed = sample.speed_source == "ground"
            elif type(sample) is AdhesionEvent and sample.kind == "low_adhesion":
                unlabelled = f"after {sample.stamp_ns / NS:.1f} s"  # another rail: one curve cannot fit both
            elif type(sample) is AdhesionEstimate and sample.axles and sample.axles[0].valid and measured_speed:
                axle, stamp_ns = sample.axles[0], sample.stamp_ns
                surface = unlabelled if axle.surface == UNKNOWN else axle.surface
                if surface != last_surface or stamp_ns < last_ns:
                    last_surface, clear_ns = surface, stamp_ns + CLEAR_NS
                slip_m_s = axle.creep_m_s if axle.mu > 0 else -axle.creep_m_s
                rate = (slip_m_s - last_m_s) * NS / max(stamp_ns - last_ns, 1)
                last_ns, last_m_s = stamp_ns, slip_m_s
                if stamp_ns >= clear_ns and CUT < rate < TOO_FAST and slip_m_s > 0:
                    groups[surface].add((slip_m_s, abs(sample.speed_m_s), abs(axle.mu)))
                    if axle.reason == PEAK_SEEN:
                        past_peak.add(surface)
                    if len(groups) > MAX_CURVES:
                        raise InputError(f"{path}: over {MAX_CURVES} kinds of rail; fit a shorter part, or add labels")
    sets = [
        Points._make([*np.transpose(group.items), surface in past_peak, surface])
        for surface, group in groups.items()
        if len(group.items) >= MIN_LOG_POINTS
    ]
    if not sets:
        raise InputError(f"{path}: too few samples under traction or electric braking, with ground speed, to fit")
    return sets
