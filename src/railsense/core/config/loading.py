"""YAML files into validated models, with one-line errors."""

import re
from collections.abc import Sequence
from copy import deepcopy
from functools import reduce
from itertools import count
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from railsense.core.errors import InputError, suggest
from railsense.core.files import package_path

MAX_BYTES = 1_000_000
MAX_DEPTH = 8
_DECIMAL_COMMA = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?\d+,\d+")  # 1,234 reads either way
_BOUNDS = ("ge", "gt", "le", "lt")

Model = TypeVar("Model", bound=BaseModel)


def locate(name: str | Path, folder: str) -> Path:
    """The user's file, or else the one of that name which ships in `config/<folder>`."""
    shipped = {path.stem: path for path in package_path("config", folder).glob("*.yaml")}
    if Path(name).is_file():
        return Path(name)
    if str(name) in shipped:
        return shipped[str(name)]
    raise InputError(f"{name}: no such file, nor one of the shipped {folder} ({', '.join(sorted(shipped))})")


class _Loader(yaml.SafeLoader):
    """Without YAML's silent surprises: of two equal names the last would count, and 023000 would be octal."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode) and key.value.lower() in seen:
                raise ValueError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(key.value.lower() if isinstance(key, yaml.ScalarNode) else "")
        return super().construct_mapping(node, deep)

    def construct_yaml_int(self, node: Any) -> int:
        return int(node.value) if node.value.isdigit() else super().construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except yaml.reader.ReaderError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError) as error:
        cause = " ".join(str(error).split()).replace(' in "<byte string>",', " at")
        raise InputError(f"{path}: not valid YAML: {cause}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of 'name: value'")
    return content or {}


def validate(model: type[Model], values: dict[str, Any], source: object) -> Model:
    """What a person plainly meant is taken as meant: other letter case, a decimal comma, a section left empty."""
    for attempt in count():
        try:
            return model.model_validate(values)
        except ValidationError as error:
            errors = error.errors()
        values = values if attempt else deepcopy(values)
        unmended = [error for error in errors if not _mend(model, values, error)]
        if len(unmended) == len(errors) or attempt == MAX_DEPTH:
            break
    # A misspelt name also makes the right one "missing", which says less.
    first = min(errors, key=lambda error: error["type"] == "missing")
    raise InputError(": ".join(filter(None, (str(source), ".".join(map(str, first["loc"])), _cause(model, first)))))


def _mend(model: type[BaseModel], values: Any, error: Any) -> bool:
    try:
        *place, key = error["loc"]
        holder = reduce(getitem, place, values)
        value, kind = holder[key], error["type"]
        if kind == "extra_forbidden":
            (name,) = (name for name in _fields_at(model, place) if name.lower() == key.lower() and name not in holder)
            holder[name] = holder.pop(key)
        elif kind == "float_parsing" and _DECIMAL_COMMA.fullmatch(value):
            holder[key] = value.replace(",", ".")
        elif kind == "literal_error" and value.isdigit():
            holder[key] = int(value)
        elif kind == "literal_error":
            (holder[key],) = re.findall(f"'({re.escape(value.strip())})'", error["ctx"]["expected"], re.IGNORECASE)
        elif kind == "string_type" and type(value) in (int, float):
            holder[key] = str(value)
        elif kind in ("model_type", "dict_type") and value is None:
            holder[key] = {}
        else:
            return False
    except (LookupError, TypeError, ValueError, AttributeError):  # nothing of that shape is there
        return False
    return True


def _cause(model: type[BaseModel], error: Any) -> str:
    *place, key = error["loc"] or ("",)
    fields = _fields_at(model, place)
    if error["type"] == "extra_forbidden":
        homes = [name for name in _fields_at(model, []) if key in _fields_at(model, [name])]
        return f"unknown name; {f'it belongs under {homes[0]}' if homes else suggest(str(key).lower(), fields)}"
    cause = error["msg"].removeprefix("Value error, ")
    if error["type"].startswith(("greater_than", "less_than")) and key in fields:
        bounds = [getattr(rule, name) for name in _BOUNDS for rule in fields[key].metadata if hasattr(rule, name)]
        return f"{cause} (the range is {bounds[0]:g} to {bounds[1]:g})" if len(bounds) == 2 else cause
    if error["type"] in ("float_parsing", "int_parsing"):
        return f"{error['input'][:40]!r} is not a plain number; write it without a unit or a thousands mark"
    return cause


def _fields_at(kind: Any, place: Sequence[int | str]) -> dict[str, Any]:
    for part in place:
        if field := getattr(kind, "model_fields", {}).get(part):
            kind = field.annotation
            while arguments := [each for each in get_args(kind) if each not in (str, Ellipsis, type(None))]:
                kind = arguments[0]
    return getattr(kind, "model_fields", {})
