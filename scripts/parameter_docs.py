"""Print docs/parameters.md, from the models that declare the parameters."""

from collections.abc import Iterator
from typing import Any, get_args

import yaml
from pydantic import BaseModel

from railsense.core.config import Config
from railsense.sim.locomotive.scenario import Scenario

LIMITS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
INTRODUCTION = """\
# Parameters

One YAML file configures the commands (`--config`) and the nodes (`config:=`). A dotted name is a nested key, and
also the ROS parameter that overrides it. Paths are relative to the file, which may be up to 1 MB. An unknown name or
a value out of range is refused at the start. This page is made by `scripts/parameter_docs.py`.
"""


def _plain(value: Any) -> Any:
    return [_plain(part) for part in value] if isinstance(value, tuple) else value


def rows(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        if inner := next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None):
            yield from rows(inner, f"{prefix}{name}{'' if inner is field.annotation else '[]'}.")
            continue
        limits = [
            f"{sign} {getattr(rule, key):.12g}"
            for rule in field.metadata
            for key, sign in LIMITS.items()
            if hasattr(rule, key)
        ]
        choices = [f"`{choice}`" for choice in get_args(field.annotation) if isinstance(choice, str)]
        default = "required"
        if not field.is_required():
            value = round(field.default, 4) if isinstance(field.default, float) else _plain(field.default)
            default = f"`{yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]}`"
        meaning = " ".join((field.description or "").split())
        yield f"| `{prefix}{name}` | {default} | {', '.join(limits + choices)} | {meaning} |"


if __name__ == "__main__":
    print(INTRODUCTION, end="")
    for title, model in (("Config", Config), ("Scenario", Scenario)):
        print(f"\n## {title}\n\n| Name | Default | Range | Meaning |\n|---|---|---|---|", *rows(model), sep="\n")
