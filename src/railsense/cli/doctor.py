"""`railsense doctor`: what is wrong with the installation, a config or a recording, and how to mend it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from railsense.cli.common import ColumnOption, ConfigOption, JsonOption, TopicOption, configure, progress
from railsense.core.errors import InputError

if TYPE_CHECKING:
    from railsense.operation.doctor.check import Check


def doctor(
    recording: Annotated[Path | None, typer.Argument(help="A bag or an axle log.", metavar="[BAG]")] = None,
    as_json: JsonOption = False,
    topic: TopicOption = None,
    column: ColumnOption = None,
    config: ConfigOption = None,
) -> None:
    """Check the installation, the config and a recording, and say how to mend what is wrong."""
    errors, heading = [], ""
    for part, check in _checks(recording, config, column, topic):
        if as_json:
            print(json.dumps({"part": part, **check._asdict()}), flush=True)
        else:
            if part != heading:
                print(heading := part)
            print(f"  {check.level:8}{check.text}" + f"\n{'':10}To mend: {check.cure}" * bool(check.cure), flush=True)
        errors += [check.text] * (check.level == "error")
    if errors:
        raise InputError(errors[0] + f" (and {len(errors) - 1} more)" * (len(errors) > 1))


def _checks(
    recording: Path | None, path: Path | None, columns: list[str] | None, topics: list[str] | None
) -> Iterator[tuple[str, "Check"]]:
    """A part is left out when what it builds on is broken. Its modules load only then."""
    from railsense.operation.doctor.check import Check
    from railsense.operation.doctor.installation import check_packages, check_ros

    checks = list(check_packages())
    yield from (("installation", check) for check in checks)
    if any(check.level == "error" for check in checks):
        return
    yield from (("installation", check) for check in check_ros())

    from railsense.operation.doctor.settings import check_names, check_stages

    try:
        config = configure(path, columns=columns, topics=topics)
    except InputError as error:
        yield "config", Check("error", str(error), "docs/parameters.md lists every name and range")
        return
    yield "config", Check("ok", f"{path or 'the defaults'}: vehicle {config.vehicle.name}")
    yield from (("config", check) for part in (check_names, check_stages) for check in part(config))
    if recording:
        from railsense.operation.doctor.recording import check_recording

        with progress("Reading") as advance:
            checks = list(check_recording(recording, config, advance))
        yield from (("recording", check) for check in checks)
