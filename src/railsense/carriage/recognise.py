"""Tells the type and view of each of some wagons."""

from collections.abc import Callable, Sequence
from pathlib import Path

from railsense.carriage.library import Library
from railsense.carriage.matching.matcher import Matcher, Verdict
from railsense.carriage.sources import Describer, Wagon
from railsense.core.config.carriage import CarriageConfig
from railsense.core.errors import InputError
from railsense.core.notice import Progress, Warn, say
from railsense.core.samples import UNKNOWN


def recognise(
    wagons: Sequence[Wagon],
    output: Path | None,
    config: CarriageConfig,
    tell: Callable[[Wagon, Verdict], None],
    refuse: Warn,
    done: Progress,
) -> None:
    """A wagon that cannot be read is refused, and the rest go on. `output` gets the consist and the unwarped scans."""
    if output:
        from railsense.carriage import outputs  # answers alone need none of its start-up time

    library, verdicts = Library(Path(config.library)), []
    describer, matcher = (
        Describer(library, config),
        Matcher(library.references.values(), config.method, config.min_score),
    )
    written: list[Path] = []
    for position, wagon in enumerate(wagons, 1):
        describer.prepare(wagon)
        verdict = Verdict(UNKNOWN, reason="refused")
        try:
            verdict = matcher.match(describer.describe(wagon)[0])
            tell(wagon, verdict)
            if output and verdict.fit and verdict.type != UNKNOWN and wagon.path.is_file():
                written += outputs.write_inspection(wagon, position, verdict.fit, library, output)
        except InputError as error:
            refuse(str(error))
        verdicts.append((wagon, verdict._replace(fit=None)))
        done(position / len(wagons))
    if output:
        outputs.write_consist(verdicts, output / "consist.csv")
        if earlier := outputs.inspections(output) - {*written}:
            say(f"{output}: also holds {len(earlier)} pictures of an earlier train, such as {min(earlier).name}")
