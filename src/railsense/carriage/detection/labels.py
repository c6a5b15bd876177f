"""Boxes from other tools: COCO files, and YOLO folders."""

import json
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from railsense.core.errors import InputError, first_cause
from railsense.recordings.images.pictures import picture_files

MAX_BYTES = 200_000_000
MAX_CLASSES = 80

Size = Annotated[float, Field(ge=0, le=1e8)]
Place = Annotated[float, Field(ge=-1e8, le=1e8)]


class Labelled(NamedTuple):
    path: Path  # of the picture, which need not exist
    name: str  # as the labels give it
    boxes: NDArray[np.float64]  # left, top, right, bottom as shares of the picture; class; confidence
    size_px: tuple[int, int] = (0, 0)  # width and height, where the labels give them


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: int = Field(gt=0, le=10**8)
    height: int = Field(gt=0, le=10**8)


class _Annotation(BaseModel):
    image_id: int | str
    bbox: tuple[Place, Place, Size, Size]
    category_id: int | str = 0
    score: FiniteFloat = 1.0


class _Category(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def read_coco(path: Path) -> tuple[list[Labelled], list[str]]:
    """Its pictures, and the names of the classes that have boxes."""
    try:
        coco = _Coco.model_validate(json.loads(_text(path)))
    except ValidationError as error:
        cause = first_cause(error) if error.errors()[0]["loc"] else "it has no `images`"
        raise InputError(f"{path}: not a COCO file with images and annotations ({cause})") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON, or cut off ({error})") from None
    used = {one: index for index, one in enumerate(sorted({box.category_id for box in coco.annotations}, key=str))}
    names = {category.id: category.name for category in coco.categories}
    rows: dict[int | str, list[tuple[float, ...]]] = {image.id: [] for image in coco.images}
    for box in coco.annotations:
        if box.image_id not in rows:
            raise InputError(f"{path}: an annotation names image {box.image_id}, which is not among its images")
        left, top, width, height = box.bbox
        rows[box.image_id].append((left, top, left + width, top + height, used[box.category_id], box.score))
    labelled = []
    for image in coco.images:
        places = [
            folder / image.file_name for folder in (path.parent, path.parent / "images", path.parent.parent / "images")
        ]
        boxes = np.array(rows[image.id]).reshape(-1, 6) / (*(image.width, image.height) * 2, 1, 1)
        found = next((place for place in places if place.is_file()), places[0])
        labelled.append(Labelled(found, image.file_name, boxes, (image.width, image.height)))
    return labelled, [names.get(one, str(one)) for one in used]


def read_labels(path: Path) -> tuple[list[Labelled], list[str]]:
    """A COCO file, a folder that holds some, or a YOLO folder."""
    if path.is_file() and path.suffix.lower() == ".json":
        return read_coco(path)
    folder = path.parent if path.is_file() else path
    pictures = picture_files(folder)
    labelled = [Labelled(one, one.name, _yolo_boxes(text)) for one in pictures if (text := _yolo_file(one))]
    if not labelled:
        return _read_coco_files(folder)
    count = 1 + int(max(one.boxes[:, 4].max(initial=0) for one in labelled))
    names = _yolo_names(folder)
    return labelled, [str(names.get(index, index)) for index in range(count)]


def _read_coco_files(folder: Path) -> tuple[list[Labelled], list[str]]:
    files = sorted([*folder.glob("*.json"), *folder.glob("*/*.json")])
    if not files:
        raise InputError(f"{folder}: holds neither a COCO file nor YOLO's labels/NAME.txt beside images/NAME.jpg")
    parts = [read_coco(file) for file in files]
    classes = list(dict.fromkeys(name for _, names in parts for name in names))
    for labelled, names in parts:
        for one in labelled:
            one.boxes[:, 4] = [classes.index(names[int(index)]) for index in one.boxes[:, 4]]
    return [one for labelled, _ in parts for one in labelled], classes


def _yolo_file(picture: Path) -> Path | None:
    beside = picture.with_suffix(".txt")
    head, found, tail = str(beside.absolute()).rpartition("/images/")
    return next((file for file in (beside, Path(f"{head}/labels/{tail}") if found else beside) if file.is_file()), None)


def _yolo_boxes(path: Path) -> NDArray[np.float64]:
    rows = []
    for number, line in enumerate(_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            label, *values = map(float, line.split())
            if not (0 <= label < MAX_CLASSES and len(values) >= 4 and all(-0.5 <= value <= 1.5 for value in values)):
                raise ValueError
            if len(values) > 5:  # an outline
                corners = np.reshape(values, (-1, 2))
                rows.append((*corners.min(axis=0), *corners.max(axis=0), label, 1.0))
            else:
                x, y, width, height = values[:4]
                rows.append((x - width / 2, y - height / 2, x + width / 2, y + height / 2, label, 1.0))
        except ValueError:
            expected = f"a class under {MAX_CLASSES}, then x, y, width and height as shares of the picture"
            raise InputError(f"{path}: line {number}: expected {expected}") from None
    return np.array(rows).reshape(-1, 6)


def _yolo_names(folder: Path) -> dict[int, str]:
    if (file := folder / "classes.txt").is_file():
        return dict(enumerate(_text(file).splitlines()))
    if not (file := folder / "data.yaml").is_file():
        return {}
    try:
        names = yaml.safe_load(_text(file))["names"]
        return names if isinstance(names, dict) else dict(enumerate(names))
    except (yaml.YAMLError, KeyError, TypeError):
        raise InputError(f"{file}: expected YAML with a list of `names`") from None
