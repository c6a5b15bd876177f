"""YAML files into validated models, with one-line errors."""

from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from railsense.core.errors import InputError, suggest
from railsense.core.files import package_path

MAX_BYTES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)


def locate(name: str | Path, folder: str) -> Path:
    """The user's file, or else the one of that name which ships in `config/<folder>`."""
    shipped = {path.stem: path for path in package_path("config", folder).glob("*.yaml")}
    if Path(name).is_file():
        return Path(name)
    if str(name) in shipped:
        return shipped[str(name)]
    raise InputError(f"{name}: no such file, nor one of the shipped {folder} ({', '.join(sorted(shipped))})")


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        content = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of 'name: value'")
    return content or {}


def validate(model: type[Model], values: dict[str, Any], source: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    place = first["loc"]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        cause = f"unknown name; {suggest(str(place[-1]), _names_at(model, place[:-1]))}"
    raise InputError(": ".join(filter(None, (str(source), ".".join(map(str, place)), cause))))


def _names_at(kind: Any, place: tuple[int | str, ...]) -> list[str]:
    for part in place:
        if isinstance(part, str):
            kind = kind.model_fields[part].annotation
            while get_args(kind):
                kind = get_args(kind)[0]
    return list(kind.model_fields)
