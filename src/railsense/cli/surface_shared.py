"""Options and printing that the `surface` commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from railsense.cli.common import print_table

PatchesOption = Annotated[bool, typer.Option("--patches", help="The pictures are already patches of rail head.")]
WholeFrameOption = Annotated[bool, typer.Option("--whole-frame", help="Learn from whole pictures; look for no rail.")]
FolderArgument = Annotated[Path, typer.Argument(help="DIR/<class>/<picture> or DIR/<class>/<run>/<picture>.")]


def print_scores(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    print("{pictures} pictures: {accuracy:.1%} right, {wrong:.1%} wrong, {unknown:.1%} unknown".format(**summary))
    rows = [
        [name, scores["pictures"], *("-" if v is None else f"{v:.1%}" for k, v in scores.items() if k != "pictures")]
        for name, scores in summary["per_class"].items()
    ]
    print_table(["class", "pictures", "precision", "recall", "F1", "specificity"], rows)
    counts = zip(summary["labels"], summary["confusion"], strict=True)
    print_table(["truth / label", *summary["labels"]], [[name, *row] for name, row in counts if any(row)])
