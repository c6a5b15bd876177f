"""Strips in, a recognition for each vehicle out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from railsense.carriage.detection.detector import Detector
from railsense.carriage.library import DEMO_FRAME, DEMO_LIBRARY, Library
from railsense.carriage.matching.matcher import Matcher, Verdict
from railsense.carriage.scanning.couplings import LONGEST_GAP, find_vehicles, uprightness
from railsense.carriage.scanning.lines import MIN_LINE_PX, Reducer, lines_are_rows
from railsense.carriage.scanning.stops import KEPT_BACKGROUND, SURE_STOP, Passage, steady
from railsense.carriage.sources import library_detector
from railsense.core.config import Config
from railsense.core.errors import InputError
from railsense.core.samples import NS, UNKNOWN
from railsense.core.samples.carriage import CarriageRecognition, ScanStrip
from railsense.core.stage import Stage
from railsense.recordings.images.scans import strip_pixels

# In picture heights along the scan:
EVERY = 3.0  # the new lines that are worth another look
AHEAD = 0.7  # what must have passed after a coupling before it is believed
HISTORY = 40  # kept for knowing a roll-back
LONGEST = 60  # with no coupling found, the rest is given up as one vehicle
GONE = 1.3  # of background after the last vehicle: the train has gone
WHOLE = 0.97  # of a reference's length, which a wagon that stands before the camera must show
QUIET_S = 1.0
JUMP_S = 5.0  # stamps that go back by more begin a new recording


class CarriageRecognizer(Stage):
    def __init__(self, config: Config) -> None:
        self._config = own = config.carriage
        library = Library(Path(own.library) if own.library else DEMO_LIBRARY)
        self._splitter = Detector(own, remembered_tiles=8)
        self._detector = library_detector(library, own) if own.library else self._splitter
        self._matcher = Matcher(library.references.values(), own.method, own.min_score)
        self._library = f"{own.library or 'the simulated wagons of the demo'}, {len(library.references)} references"
        self._applies = bool(own.library)
        self._train = self._position = self._dropped = self._stamp_ns = 0
        self._cause, self._heard, self._heard_ns = "", False, 0
        self._rows = None if own.lines == "auto" else own.lines == "rows"
        self._waiting: list[tuple[int, NDArray]] = []  # until it is known which way the lines lie
        self._reducer: Reducer | None = None
        self._flip: bool | None = None
        self._forget()
        # Compile now, or the first train would wait for it.
        steady(np.random.default_rng(0).random((32, 32)), 32)
        for reference in list(library.references.values())[:1]:
            self._matcher.match(reference.landmarks)

    def _forget(self) -> None:
        self._columns: list[NDArray] = []
        self._stamps: list[NDArray] = []
        self._background: NDArray | None = None
        self._done = self._fresh = self._position = 0  # columns that were reported, and that were not looked at

    def push(self, sample: ScanStrip) -> Sequence[CarriageRecognition]:
        try:
            pixels = strip_pixels(sample)
            if max(pixels.shape) < MIN_LINE_PX:
                raise InputError(f"a strip of {pixels.shape[1]}x{len(pixels)} holds no scan line")
        except InputError as error:
            self._dropped, self._cause = self._dropped + 1, str(error)
            return ()
        results = list(self.finish()) if 0 < sample.stamp_ns < self._stamp_ns - JUMP_S * NS else []
        self._stamp_ns, self._heard = sample.stamp_ns, True
        self._applies = bool(self._config.library) or sample.frame_id == DEMO_FRAME
        self._waiting.append((sample.stamp_ns, pixels))
        return results + (self._take() if self._rows is not None or len(self._waiting) >= 3 else [])

    def tick(self, now_ns: int) -> Sequence[CarriageRecognition]:
        if self._heard:
            self._heard, self._heard_ns = False, now_ns
        quiet_s = (now_ns - self._heard_ns) / NS
        if self._columns and quiet_s > self._config.patience_s:
            return self.finish()
        return self._look(halted=True) if self._fresh and quiet_s > QUIET_S else ()

    def finish(self) -> Sequence[CarriageRecognition]:
        results = self._take() + self._look(last=True)
        self._forget()
        return results

    def status(self) -> dict[str, str]:
        facts = {"model": self._detector.model.path.name, "backend": self._detector.backend}
        facts["library"] = self._library if self._applies else "none: every wagon is unknown"
        facts |= {"method": self._config.method, "dropped": str(self._dropped)}
        return facts | ({"warning": f"a strip was dropped: {self._cause}"} if self._cause else {})

    def _take(self) -> list[CarriageRecognition]:
        waiting, self._waiting, results = self._waiting, [], list[CarriageRecognition]()
        if waiting and self._rows is None:
            self._rows = lines_are_rows([pixels for _, pixels in waiting])
        for stamp_ns, pixels in waiting:
            lines = pixels if self._rows else pixels.T
            if lines.shape[1] < MIN_LINE_PX:
                self._dropped, self._cause = self._dropped + 1, f"its lines have only {lines.shape[1]} pixels"
                continue
            if self._reducer is None or self._reducer.line_px != lines.shape[1]:
                results += self.finish()
                self._reducer = Reducer(lines.shape[1], self._splitter.card.height_px)
            columns, self._cause = self._reducer.add(lines), ""
            self._columns.append(columns)
            self._stamps.append(np.full(columns.shape[1], stamp_ns))
            self._fresh += max(1, columns.shape[1])
            if self._fresh >= EVERY * self._reducer.columns_per_height:
                results += self._look()
        return results

    def _look(self, halted: bool = False, last: bool = False) -> list[CarriageRecognition]:
        """Report the vehicles that are complete. `halted`: the lines have stopped coming. `last`: for good."""
        if not self._columns or self._reducer is None:
            return []
        picture, stamps = np.hstack(self._columns), np.concatenate(self._stamps)
        height = self._reducer.columns_per_height
        passage = steady(picture, height, self._background)
        rests, self._background, self._fresh = passage.rests, passage.background, 0
        resting = rests[-1][0] if rests and rests[-1][1] == len(stamps) else len(stamps) - 1
        halted |= len(stamps) - resting >= SURE_STOP * height
        # So long a rest ends the train, and lets the background be learnt again as the light changes.
        weary = len(stamps) > 0 and stamps[-1] - stamps[resting] > self._config.patience_s * NS
        gone = halted and self._background is not None and not passage.creeping[-1:].any()
        new = passage.since(self._done)
        idle = not self._position and len(new.kept) <= (KEPT_BACKGROUND + 0.1) * height
        last |= weary or gone or len(new.kept) > LONGEST * height
        results = [] if idle or len(new.kept) < height / 2 else self._report(picture, stamps, new, halted, last)
        if weary:
            self._forget()
        else:
            self._trim(picture, stamps, rests, height)
        return results

    def _trim(self, picture: NDArray, stamps: NDArray, rests: list[tuple[int, int]], height: float) -> None:
        """Keep what is not reported yet and some history, without the middle of each long rest."""
        wanted = np.arange(len(stamps)) >= min(self._done - HISTORY * height, len(stamps))
        wanted[: max(0, len(stamps) - round(3 * LONGEST * height))] = False
        for start, end in rests:
            wanted[start + round(SURE_STOP * height) : max(0, end - round(height))] = False
        self._done = int(wanted[: self._done].sum())
        self._columns, self._stamps = [picture[:, wanted]], [stamps[wanted]]

    def _report(
        self, picture: NDArray, stamps: NDArray, new: Passage, halted: bool, last: bool
    ) -> list[CarriageRecognition]:
        assert self._reducer is not None
        kept = new.kept
        scale, small = self._reducer.scale, self._upright(self._reducer.in_proportion(picture[:, kept]), last)
        if small is None:
            return []
        height_px, width_px = small.shape
        results, reached_px = list[CarriageRecognition](), 0
        for start, end in find_vehicles(self._splitter.maps(small), new.creeping, new.other):
            passed = last or width_px - end >= AHEAD * height_px
            if not (passed or halted):
                return results
            verdict = self._recognise(small[:, start:end])
            if not passed and not _is_whole(verdict):
                return results
            if not self._position or start - reached_px >= LONGEST_GAP * height_px:
                self._train, self._position = self._train + 1, 0
            self._position, reached_px = self._position + 1, end
            final = kept[min(round(end / scale), len(kept)) - 1]
            self._done, lines = int(final) + 1, round((end - start) / scale) * self._reducer.lines_per_column
            kind, view, score, ties, reason, _ = verdict
            results.append(
                CarriageRecognition(
                    int(stamps[final]), self._position, kind, view, score, self._train, lines, ties, reason
                )
            )
        if width_px - reached_px > GONE * height_px:
            self._position, self._done = 0, max(self._done, int(kept[-round(height_px / scale)]))
        return results

    def _upright(self, small: NDArray, last: bool) -> NDArray | None:
        """None until enough running gear has passed to tell."""
        if self._config.sky != "auto" or not self._rows:
            self._flip = self._config.sky == "last"
        if self._flip is None:
            evidence = uprightness(self._splitter, small)
            if abs(evidence) < 1 and not last:
                return None
            if abs(evidence) < 1:
                return small
            self._flip = evidence < 0
        return small[::-1] if self._flip else small

    def _recognise(self, small: NDArray) -> Verdict:
        if not self._applies:
            return Verdict(UNKNOWN, reason="no library")
        try:
            return self._matcher.match(self._detector.landmarks(small))
        except InputError as error:
            return Verdict(UNKNOWN, reason=str(error))


def _is_whole(verdict: Verdict) -> bool:
    """It is a known wagon, right to its end, and not one that has stopped half-way past the camera."""
    fit = verdict.fit
    return verdict.type != UNKNOWN and fit is not None and fit.warp.reference[-1] > WHOLE * fit.reference.entry.width
