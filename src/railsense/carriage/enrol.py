"""Adds reference pictures to a library."""

from pathlib import Path

from railsense.carriage.library import IMPORTED, VIEWS, Library, changing, mirror_view
from railsense.carriage.matching.matcher import ALIKE, MIN_POINTS, Matcher
from railsense.carriage.sources import Describer, Wagon
from railsense.core.config.carriage import CarriageConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn
from railsense.core.samples import UNKNOWN
from railsense.recordings.images.pictures import is_picture


def enrol(
    wagons: list[Wagon],
    folder: Path,
    config: CarriageConfig,
    refuse: Warn,
    warn: Warn,
    name: str = "",
    done: Progress = lambda _: None,
) -> list[str]:
    """Gives the references that were added. A wagon that cannot be enrolled is refused, and the rest go on.

    `name` is TYPE_VIEW for a single wagon whose file is not named so.
    """
    if name and len(wagons) != 1:
        raise InputError(f"--name {name}: names one wagon, but {len(wagons)} were given")
    if len({wagon.imported is None for wagon in wagons}) > 1:
        raise InputError(f"{folder}: a library takes pictures or COCO detections, not both")
    with changing(folder) as library:
        describer, added = Describer(library, config), list[str]()
        for number, wagon in enumerate(wagons):
            describer.prepare(wagon)
            try:
                kind, view = _type_and_view(name or Path(wagon.name).stem, wagon.name)
                if f"{kind}_{view}" in added and not library.references[f"{kind}_{view}"].entry.derived:
                    raise InputError(f"{wagon.name}: a second picture of {kind}_{view}; the first is kept")
                added += _add(library, describer, wagon, kind, view, warn)
            except InputError as error:
                refuse(str(error))
            done((number + 1) / len(wagons))
        if added and not library.index.detector:
            model = describer.detector.model if describer.detector else None
            library.index.detector = model.sha256 if model else IMPORTED
            library.index.detector_file = library.store(model.content, ".onnx") if model else ""
        added = list(dict.fromkeys(added))
        _warn_of_twins(library, added, warn)
    return added


def _type_and_view(stem: str, source: str) -> tuple[str, str]:
    kind, _, view = stem.rpartition("_")
    if not kind or view.upper() not in VIEWS:
        raise InputError(f"{source}: expected the name TYPE_VIEW, with a view of {', '.join(VIEWS)}; or give --name")
    if kind.lower() == UNKNOWN or not kind.isprintable():
        raise InputError(f"{source}: {kind!r} cannot be the name of a type")
    return kind, view.upper()


def _add(library: Library, describer: Describer, wagon: Wagon, kind: str, view: str, warn: Warn) -> list[str]:
    other = library.references.get(f"{kind}_{mirror_view(view)}")
    views = [view, mirror_view(view)] if other is None or other.entry.derived else [view]
    found = describer.describe(wagon, mirrored_too=len(views) > 1)
    if len(found[0].points) < MIN_POINTS:
        raise InputError(f"{wagon.name}: {len(found[0].points)} components were found, and {MIN_POINTS} are needed")
    heights_px = {reference.entry.height_px for reference in library.references.values()}
    if heights_px and found[0].height_px not in heights_px:
        warn(f"{wagon.name}: {found[0].height_px} px high, unlike the others; a library is for one camera")
    if (old := library.references.get(f"{kind}_{view}")) and not old.entry.derived:
        warn(f"{wagon.name}: replaces the earlier {old.entry.name}")
    # A COCO file names its pictures, and only a picture is copied, whatever else it names.
    keep = is_picture(wagon.path) and wagon.path.is_file()
    picture = library.store(wagon.path.read_bytes(), wagon.path.suffix) if keep else ""
    for one, landmarks in zip(views, found, strict=False):
        library.put(kind, one, landmarks, picture, derived=one != view)
    return [f"{kind}_{one}" for one in views]


def _warn_of_twins(library: Library, added: list[str], warn: Warn) -> None:
    matcher, told = Matcher(library.references.values()), set()
    for entry, landmarks in (library.references[name] for name in added):
        for score, (other, _), *_ in () if entry.derived else matcher.fits(landmarks._replace(look=None)):
            pair = frozenset((entry.type, other.type))
            if score >= ALIKE and len(pair) == 2 and pair not in told:
                told.add(pair)
                warn(f"{entry.type} cannot be told from {other.type}: {entry.name} fits {other.name} at {score:.2f}")
