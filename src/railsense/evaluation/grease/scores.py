"""Scores the grease survey against the simulator's truth: python -m railsense.evaluation.grease [FIRST_SEED]."""

import json
from collections import Counter
from typing import Annotated, Any

import numpy as np
import typer

from railsense.core.config import Config
from railsense.core.samples.grease import PAPER_PULSE_M
from railsense.evaluation.grease.cases import listing, random_grease, random_route, surveyed
from railsense.grease.calibration.calibrate import METHODS, fit
from railsense.grease.calibration.model import LIMITS_UM, index_of
from railsense.grease.survey import Survey
from railsense.sim.grease import SurveyScenario, SurveySimulation
from railsense.sim.grease.scenario import Move, Sensors
from railsense.sim.grease.sensor import LAB_STANDOFFS_M, LAWS, intensity_v, lab_table

CONFIG = Config()
DRY_UM = CONFIG.grease.dry_below_um
PAPER_BLIND_UM = (152, 50, 304, 70, 504, 152, 252, 504, 152, 70)  # its Table 2
BLIND_SAMPLES = 2000
Scores = dict[str, Any]


def _share(values: Any) -> float:
    return round(float(np.mean(values)), 3)


def index_accuracy(seeds: range) -> Scores:
    """Both methods from the same 50 lab points at 8 % noise, on single blind readings and along 3 km."""
    right: dict[str, list[float]] = {}
    for seed in seeds:
        scenario, rng = random_route(seed, 3000), np.random.default_rng([seed, 5])
        sites = tuple(site.model_copy(update={"working": True}) for site in scenario.applicators)
        grease = scenario.grease.model_copy(update={"law": list(LAWS)[seed % len(LAWS)]})
        simulation = SurveySimulation(scenario.model_copy(update={"grease": grease, "applicators": sites}), CONFIG)
        lab = lab_table(grease, scenario.sensors, rng)
        models = [fit(lab, method, DRY_UM)[0] for method in METHODS]
        spread_um = np.exp(rng.uniform(np.log(20), np.log(1800), BLIND_SAMPLES)) * (rng.random(BLIND_SAMPLES) > 0.1)
        for name, true_um in (
            ("blind, any thickness", spread_um),
            ("blind, the paper's", np.resize(PAPER_BLIND_UM, BLIND_SAMPLES)),
        ):
            standoff_m = rng.uniform(*LAB_STANDOFFS_M, BLIND_SAMPLES)
            read_v = intensity_v(grease, scenario.sensors, true_um, standoff_m, rng)
            for method, model in zip(METHODS, models, strict=True):
                found = model.estimate(read_v, standoff_m, DRY_UM)
                right.setdefault(f"{name}: {method}", []).append(np.mean(found.grade == index_of(true_um, DRY_UM)))
                if method == "physical":
                    inside = (found.low_um <= true_um) & ~(found.high_um < true_um)
                    right.setdefault(f"{name}: in the 90 % interval", []).append(inside[true_um > 0].mean())
            # What noise alone costs: the same readings, cut at the true curve's limits.
            limits_um = np.array([DRY_UM, *LIMITS_UM])[:, None] + 0 * standoff_m
            limits_v = intensity_v(grease, Sensors(noise=0, noise_v=0), limits_um, standoff_m, rng)
            ideal = (read_v > limits_v).sum(axis=0) == index_of(true_um, DRY_UM)
            right.setdefault(f"{name}: true curve", []).append(ideal.mean())
        for method, survey in zip(
            METHODS, surveyed(simulation.blocks(), models, metres_per_pulse=PAPER_PULSE_M), strict=True
        ):
            for key in (f"survey: {method}", f"survey, {grease.law}: {method}"):
                right.setdefault(key, []).append(
                    np.mean(survey.profile.estimate.grade == true_index(survey, simulation))
                )
    return {name: {"mean": _share(shares), "worst": _share(min(shares))} for name, shares in sorted(right.items())}


def true_index(survey: Survey, simulation: SurveySimulation) -> Any:
    chainage_m = survey.profile.start_m + 0.5 + np.arange(survey.profile.length_m, dtype=np.float64)
    return index_of(simulation.route.thickness_um(chainage_m), DRY_UM)


def saturating(seeds: range) -> Scores:
    """Greases with extinction depths of 25 to 350 um, on thick samples."""
    guesses, bounded = [], []
    for seed in seeds:
        rng = np.random.default_rng([seed, 6])
        grease, true_um, standoff_m = random_grease(rng, (25, 350)), rng.uniform(385, 1800, 200), np.full(200, 0.127)
        model = fit(lab_table(grease, Sensors(), rng), "physical", DRY_UM)[0]
        found = model.estimate(intensity_v(grease, Sensors(), true_um, standoff_m, rng), standoff_m, DRY_UM)
        guesses.append((found.grade == 3).any())
        bounded.append(found.at_least.mean())
    return {"greases": len(seeds), "ever given index 3": int(sum(guesses)), "readings marked at least": _share(bounded)}


def applicators_and_curves(seeds: range) -> Scores:
    """8 km routes, with greases that saturate anywhere from 100 um up."""
    counts: Counter[str] = Counter()
    radius_errors = []
    for seed in seeds:
        scenario = random_route(seed, 8000, (100, 2000))
        lab = lab_table(scenario.grease, scenario.sensors, np.random.default_rng([seed, 7]))
        model, _ = fit(lab, "physical", DRY_UM)
        surveys = surveyed(SurveySimulation(scenario, CONFIG).blocks(), [model, None], listing(scenario))
        for name, survey in zip(("calibrated", "uncalibrated"), surveys, strict=True):
            for site in survey.applicators:
                truth = "no applicator"
                if site.listed:
                    truth = "working" if scenario.applicators[int(site.name)].working else "broken"
                counts[f"{name}: {truth} called {site.state}"] += 1
        radius_errors += _curve_errors(surveys[0], scenario, counts)
    return dict(sorted(counts.items())) | {"radius error, 90 % within": _share(np.quantile(radius_errors, 0.9))}


def _curve_errors(survey: Survey, scenario: SurveyScenario, counts: Counter[str]) -> list[float]:
    errors, ends_m, unexplained = [], np.cumsum([piece.length_m for piece in scenario.track]), set(survey.curves)
    for piece, end_m in zip(scenario.track, ends_m, strict=True):
        on_it = [each for each in survey.curves if each.start_m < end_m and each.end_m > end_m - piece.length_m]
        on_it = [each for each in on_it if piece.radius_m and each.high_rail == (piece.radius_m > 0)]
        unexplained -= set(on_it)
        if piece.radius_m and end_m < survey.facts["end_m"]:
            counts["curves found" if on_it else "curves missed"] += 1
            errors += [abs(each.radius_m / abs(piece.radius_m) - 1) for each in on_it[:1]]
    counts["curves invented"] += len(unexplained)
    return errors


def distance(seeds: range) -> Scores:
    """10 km with stops, roll-backs, a 16-bit counter and a turned return; the wheel is up to 3 % off its size."""
    errors: dict[str, list[float]] = {"pulse length set": [], "pulse length by GNSS": [], "return trip": []}
    for seed in seeds:
        rng, drive = np.random.default_rng([seed, 8]), []
        for stop_m in np.sort(rng.uniform(200, 9800, 5)):
            drive += [Move(to_m=stop_m, speed_m_s=12, wait_s=20), Move(to_m=stop_m - rng.uniform(2, 150), wait_s=5)]
        drive += [Move(to_m=10_000, speed_m_s=12, wait_s=30, turn=True), Move(to_m=-100, speed_m_s=15)]
        sensors = Sensors(metres_per_pulse=PAPER_PULSE_M * rng.uniform(0.97, 1.03), counter_bits=16)
        scenario = random_route(seed, 10_000).model_copy(update={"drive": tuple(drive), "sensors": sensors})
        blocks = list(SurveySimulation(scenario, CONFIG).blocks())
        for name, setting_m in (("pulse length set", sensors.metres_per_pulse), ("pulse length by GNSS", 0)):
            (survey,) = surveyed(blocks, [None], metres_per_pulse=setting_m)
            errors[name].append(abs(survey.facts["end_m"] / 10_000 - 1))
            errors["return trip"].append(abs(survey.facts["start_m"] + 100) / 10_000)
    return {f"{name}: worst, %": round(100 * max(each), 3) for name, each in errors.items()}


def main(first: Annotated[int, typer.Argument(help="The first seed.")] = 1000) -> None:
    for score, count in ((index_accuracy, 25), (saturating, 100), (applicators_and_curves, 50), (distance, 10)):
        print(score.__name__, json.dumps(score(range(first, first + count)), indent=1), flush=True)
