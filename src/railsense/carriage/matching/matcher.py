"""Decides which reference a scan shows, if any."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from railsense.carriage.landmarks import Landmarks, PointSets, Warp
from railsense.carriage.library import Reference
from railsense.carriage.matching import align, gmm
from railsense.carriage.matching.look import compare_looks
from railsense.core.samples import UNKNOWN

MIN_SCORE = {"align": 0.6, "gmm": gmm.GAMMA}
SHORTLIST = 12  # references that are looked at closely
HOPELESS = 0.25  # one whose points score so much less than a good match's is not
MIN_POINTS = 3
TIE = 0.02  # of the points' score: less than one component in fifty
LOOK_TIE = 0.06  # of the whole score, which dirt and light move more
ALIKE = 0.93  # references whose points agree so well differ by no more than two scans of one wagon
LOOK_RANGE = (0.0, 0.8)  # the correlations that score 0 and 1
ENOUGH_POINTS = 15.0  # with this weight of components, they count as much as the look


class Fit(NamedTuple):
    score: float
    reference: Reference
    warp: Warp
    points_score: float


class Verdict(NamedTuple):
    type: str
    view: str = ""
    score: float = 0.0
    ties: tuple[str, ...] = ()
    reason: str = ""
    fit: Fit | None = None  # the best, even where it is not good enough


class Matcher:
    def __init__(self, references: Iterable[Reference], method: str = "align", min_score: float | None = None) -> None:
        self._references, self._method = list(references), method
        self._sets = PointSets([reference.landmarks for reference in self._references])
        self.min_score = min_score or MIN_SCORE[method]

    def fits(self, scan: Landmarks) -> list[Fit]:
        """The best first."""
        if self._method == "gmm":
            fits = [_fit(gmm.register, scan, reference) for reference in self._references]
        else:
            best = np.argsort(-align.chain_scores(scan, self._sets), kind="stable")[:SHORTLIST]
            fits = [_fit(align.refine, scan, self._references[index]) for index in best]
            top = max((fit.score for fit in fits), default=0.0)
            least = top - HOPELESS if top > MIN_SCORE["align"] else 0.0
            fits = [_with_look(scan, fit) for fit in fits if fit.score >= least]
        return sorted(fits, key=lambda fit: -fit.score)

    def match(self, scan: Landmarks) -> Verdict:
        if not self._references:
            return Verdict(UNKNOWN, reason="no library")
        if len(scan.points) < MIN_POINTS:
            return Verdict(UNKNOWN, reason="too few detections" if len(scan.points) else "no detections")
        best, *others = self.fits(scan)
        entry = best.reference.entry
        if best.score < self.min_score:
            return Verdict(UNKNOWN, score=best.score, reason="fits no reference", fit=best)
        ties = tuple(fit.reference.entry.name for fit in others if _tied(best, fit))
        return Verdict(entry.type, entry.view, best.score, ties, fit=best)


def _tied(best: Fit, other: Fit) -> bool:
    if other.score >= best.score - LOOK_TIE and other.points_score >= best.points_score - TIE:
        return True
    # Between references that are alike, one stray detection would decide.
    near = other.points_score >= best.points_score - 2 * (1 - ALIKE)
    return near and align.refine(best.reference.landmarks, other.reference.landmarks)[0] >= ALIKE


def _fit(register: Callable[[Landmarks, Landmarks], tuple[float, Warp]], scan: Landmarks, reference: Reference) -> Fit:
    score, warp = register(scan, reference.landmarks)
    return Fit(score, reference, warp, score)


def _with_look(scan: Landmarks, fit: Fit) -> Fit:
    score, reference, theirs = fit.score, fit.reference, fit.reference.landmarks
    if scan.look is None or theirs.look is None:
        return fit
    correlation, path = compare_looks(scan.look, theirs.look)
    lifted = align.refine(scan._replace(points=scan.points - (0, path.drop, 0)), theirs)
    score = max(score, lifted[0])
    weight = (scan.points[:, 2].sum() + theirs.points[:, 2].sum()) / 2
    share = weight / (weight + ENOUGH_POINTS)
    look_score = float(np.interp(correlation, LOOK_RANGE, (0, 1)))
    return Fit(float(share * score + (1 - share) * look_score), reference, path, score)
