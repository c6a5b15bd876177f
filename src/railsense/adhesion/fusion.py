"""The fusion stage: wheelset states and the camera's labels in; estimates, events and warnings out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from railsense.adhesion.bayes.estimator import BayesEstimator
from railsense.adhesion.evidence.peaks import LOW_ADHESION
from railsense.adhesion.evidence.wheel import Evidence, is_plausible
from railsense.adhesion.fuzzy.estimator import FuzzyEstimator
from railsense.adhesion.lookout import MOVING_M_S, Lookout
from railsense.adhesion.observer.stage import STRAY_STAMP
from railsense.core.config import Config
from railsense.core.samples import (
    LONG_AGO_NS,
    NS,
    UNDER_WHEEL,
    UNKNOWN,
    AdhesionEstimate,
    AdhesionEvent,
    AxleAdhesion,
    SurfaceCondition,
    WheelsetState,
)
from railsense.core.stage import Stage

if TYPE_CHECKING:
    from railsense.adhesion.hotspot_watch import HotspotWatch

SILENCE_NS = 300_000_000
REMINDER_NS = NS // 4
# An event of one kind goes on while any axle shows it again within this time.
EVENT_GAP_NS = {"slip": 5 * NS, "slide": 5 * NS, "low_adhesion": 3 * NS}


class _Axle(NamedTuple):
    behind_m: float
    wheel: Evidence
    method: BayesEstimator | FuzzyEstimator


def _open_map(config: Config) -> "HotspotWatch":
    from railsense.adhesion.hotspot_watch import HotspotWatch  # a run without a map needs none of SciPy's start-up time
    from railsense.recordings.hotspot_map import load_map

    return HotspotWatch(load_map(Path(config.fleet.map)), config)


class AdhesionFusion(Stage):
    def __init__(self, config: Config) -> None:
        self._config = config
        self._load_n = config.vehicle.axle_load_n
        self._lookout = Lookout(config)
        self._watch = _open_map(config) if config.fleet.map else None
        self._axles = [self._new_axle(0)]
        self._active_ns: dict[str, int] = {}
        self._stamp_ns = 0
        self._heard = False
        self._heard_ns: int | None = None
        self._reminded_ns = 0

    def push(self, sample: Any) -> Sequence[Any]:
        if type(sample) is WheelsetState:
            return self._estimate(sample) if sample.axles else ()
        self._lookout.see(sample)
        return () if sample.frame_id == UNDER_WHEEL else (self._lookout.ahead(sample.stamp_ns),)

    def tick(self, now_ns: int) -> Sequence[AdhesionEstimate]:
        if self._heard:
            self._heard, self._heard_ns = False, now_ns
        if self._heard_ns is None or now_ns - self._heard_ns < SILENCE_NS:
            return ()
        if abs(now_ns - self._reminded_ns) < REMINDER_NS:
            return ()
        self._reminded_ns = now_ns
        valid, reason, mu_max, low, high, _ = self._axles[0].method.refuse("axle signals silent")
        estimate = AdhesionEstimate(self._stamp_ns + now_ns - self._heard_ns, mu_max, low, high, valid, reason)
        return (estimate._replace(max_tractive_effort_n=low, max_braking_effort_n=low),)

    def status(self) -> dict[str, str]:
        facts: dict[str, str] = {"method": self._config.adhesion.method}
        if self._watch:
            facts["map"] = f"{self._config.fleet.map}: {self._watch.count} hotspots"
        if self._lookout.skew_s:
            facts["warning"] = f"pictures are not used: their stamps are {self._lookout.skew_s:+.1f} s from the axles'"
        return facts

    def _new_axle(self, index: int) -> _Axle:
        vehicle = self._config.vehicle
        name = self._config.adhesion.method
        method = BayesEstimator() if name == "bayes" else FuzzyEstimator(vision=name == "fuzzy-vision")
        return _Axle(vehicle.position_m(index), Evidence(vehicle), method)

    def _estimate(self, state: WheelsetState) -> list[Any]:
        self._heard, self._stamp_ns = True, state.stamp_ns
        if len(state.axles) != len(self._axles):
            self._axles = [self._new_axle(index) for index in range(len(state.axles))]
        axles, watch = [], self._watch
        traction_n, braking_n = self._config.vehicle.effort_limits_n(state.speed_m_s)
        pulling_n = stopping_n = 0.0
        events: list[Any] = []
        if state.axles[0].fault != STRAY_STAMP:
            self._lookout.move(state)
            if watch:
                events += watch.move(state)
        for index, (behind_m, wheel, method) in enumerate(self._axles):
            axle, seen = state.axles[index], self._lookout.under(behind_m)
            if axle.fault or not is_plausible(state, axle):
                verdict = method.refuse(axle.fault or "wheelset state is not plausible")
            else:
                wheel.update(state, axle)
                verdict = method.estimate(wheel, seen)
                too_low = wheel.too_low or (verdict.valid and verdict.mu_max_high < LOW_ADHESION)
                alarm = wheel.dropped or (too_low and not wheel.speed_derived)  # a jump in GNSS speed looks like a peak
                if alarm or wheel.slipping:
                    events += self._events(state, index, seen, alarm)
            if watch and (ceiling := watch.ceiling(behind_m)) < verdict.mu_max_low:
                verdict = verdict._replace(mu_max_low=ceiling)
            effort_n = verdict.mu_max_low * self._load_n
            # No axle can make up for another beyond its own motor's limit. A NaN stays NaN.
            pulling_n += traction_n if effort_n > traction_n else effort_n
            stopping_n += braking_n if effort_n > braking_n else effort_n
            label, used = seen.label if seen else UNKNOWN, abs(axle.mu) / verdict.mu_max
            axles.append(AxleAdhesion(axle.mu, axle.creep_m_s, *verdict, used, effort_n, label, axle.sampled))
        leading = len(axles) - 1 if state.speed_m_s < -MOVING_M_S else 0
        lead = axles[leading]
        estimate = AdhesionEstimate(
            state.stamp_ns,
            lead.mu_max,
            lead.mu_max_low,
            lead.mu_max_high,
            lead.valid,
            lead.reason,
            lead.mu,
            lead.creep_m_s,
            axles,
            leading,
            state.distance_m,
            state.speed_m_s,
            pulling_n,
            stopping_n,
        )
        return [estimate, *events]

    def _events(
        self, state: WheelsetState, index: int, seen: SurfaceCondition | None, alarm: bool
    ) -> list[AdhesionEvent]:
        behind_m, wheel, _ = self._axles[index]
        kinds = ["low_adhesion"] if alarm else []
        if wheel.slipping:
            kinds.append("slide" if state.axles[index].creep_m_s * state.speed_m_s < 0 else "slip")
        events = []
        for kind in kinds:
            if not 0 <= state.stamp_ns - self._active_ns.get(kind, LONG_AGO_NS) <= EVENT_GAP_NS[kind]:
                place = (state.distance_m - behind_m, state.latitude, state.longitude, state.speed_m_s)
                label = seen.label if seen else UNKNOWN
                events.append(
                    AdhesionEvent(state.stamp_ns, kind, index, *place, wheel.force_before, wheel.force, label)
                )
            self._active_ns[kind] = state.stamp_ns
        return events
