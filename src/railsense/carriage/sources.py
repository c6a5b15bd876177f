"""The wagons that `enrol` and `recognise` are given, and the detector that goes with a library."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from railsense.carriage.detection.detector import MAX_HEIGHTS, SHIPPED, Detector
from railsense.carriage.detection.labels import Labelled, read_coco
from railsense.carriage.landmarks import Landmarks
from railsense.carriage.library import IMPORTED, Library
from railsense.core.config.carriage import CarriageConfig
from railsense.core.errors import InputError
from railsense.recordings.images.pictures import picture_files
from railsense.recordings.images.scans import read_scan


class Wagon(NamedTuple):
    name: str
    path: Path
    imported: Labelled | None = None


def wagons_in(sources: list[Path]) -> Iterator[Wagon]:
    for source in sources:
        if source.suffix.lower() == ".json" and not source.is_dir():
            yield from (Wagon(one.name, one.path, one) for one in read_coco(source)[0])
        elif not source.is_dir():
            yield Wagon(str(source), source)
        elif pictures := picture_files(source):
            yield from (Wagon(str(path), path) for path in pictures)
        else:
            raise InputError(f"{source}: holds no pictures")


def library_detector(library: Library, config: CarriageConfig) -> Detector:
    """The one that made the library's references: another would find other points, and match nothing."""
    if not library.index.detector:
        return Detector(config, Path(config.model) if config.model else SHIPPED)
    if library.index.detector == IMPORTED:
        raise InputError(f"{library.folder}: was made from COCO detections, so it takes only those, not pictures")
    own = library.file(library.index.detector_file) if library.index.detector_file else SHIPPED
    detector = Detector(config, Path(config.model) if config.model else own)
    if detector.model.sha256 != library.index.detector:
        raise InputError(f"{detector.model.path}: not the detector that {library.folder} was made with")
    return detector


class Describer:
    """Gives a wagon's landmarks, in a way that can be compared with the library's."""

    def __init__(self, library: Library, config: CarriageConfig) -> None:
        self._library, self._config = library, config
        self.detector: Detector | None = None

    def prepare(self, wagon: Wagon) -> None:
        """Raises InputError if the wagon's kind of input does not go with the library."""
        if wagon.imported is None:
            self.detector = self.detector or library_detector(self._library, self._config)
        elif self._library.index.detector not in ("", IMPORTED):
            raise InputError(
                f"{self._library.folder}: was made from pictures, so it takes pictures, not COCO detections"
            )

    def describe(self, wagon: Wagon, mirrored_too: bool = False) -> list[Landmarks]:
        if wagon.imported is not None:
            found = _imported(wagon.imported)
            return [found, found.mirrored()]
        assert self.detector is not None
        pixels, height_px = read_scan(wagon.path, least_height_px=self.detector.card.height_px)
        try:
            views: list[NDArray] = [pixels, pixels[:, ::-1]] if mirrored_too else [pixels]
            return [self.detector.landmarks(view)._replace(height_px=height_px) for view in views]
        except InputError as error:
            raise InputError(f"{wagon.path}: {error}") from None


def _imported(labelled: Labelled) -> Landmarks:
    width_px, height_px = labelled.size_px
    if width_px > MAX_HEIGHTS * height_px:
        raise InputError(f"{labelled.name}: more than {MAX_HEIGHTS} times as long as high")
    corners = labelled.boxes[:, :4] * np.tile(labelled.size_px, 2)
    return Landmarks.from_boxes(corners, labelled.boxes[:, 5].clip(0.01, 1), width_px, height_px)
