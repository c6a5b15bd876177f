"""The result tables: adhesion.csv, surface.csv and events.csv."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from railsense.core.files import atomic
from railsense.core.samples import AdhesionEstimate, AdhesionEvent, SurfaceCondition

# Quicker than f-strings, on the line that every axle sample passes.
_MAIN, _MORE = "%.4f,%.4f,%.4f,%.4f,%.4f", "%.1f,%.2f,%.2f,%.0f"


@lru_cache(maxsize=1024)
def text_cell(text: str) -> str:
    """Text that stays text: a spreadsheet would run a cell that starts like a formula."""
    if text.startswith(("=", "+", "-", "@", "\t", "\r")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;"\r\n') else text


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for row in chain([header], rows):
            file.write(",".join(map(_cell, row)) + "\n")


def _cell(value: object) -> str:
    return "" if value is None else text_cell(value) if isinstance(value, str) else str(value).lower()


def seconds(stamp_ns: int) -> str:
    """Exact, which a float would not be for a Unix time."""
    digits = str(abs(stamp_ns)).zfill(10)
    return f"{'-' if stamp_ns < 0 else ''}{digits[:-9]}.{digits[-9:].rstrip('0') or '0'}"


def axle_name(index: int, names: Sequence[str]) -> str:
    return names[index] if index < len(names) else str(index)


def _adhesion_rows(estimate: AdhesionEstimate, names: Sequence[str]) -> str:
    time_s, rows = seconds(estimate.stamp_ns), ""
    some_sampled = len(estimate.axles) > 1 and any(axle.sampled for axle in estimate.axles)
    for index, axle in enumerate(estimate.axles):
        mu, creep, valid, reason, mu_max, low, high, peak_creep, used, effort_n, surface, sampled = axle
        if sampled or not some_sampled:
            main = (_MAIN % (mu, creep, mu_max, low, high)).replace("nan", "")
            more = (_MORE % (estimate.distance_m, peak_creep, used, effort_n)).replace("nan", "")
            name, flag = text_cell(axle_name(index, names)), "true" if valid else "false"
            rows += f"{time_s},{name},{main},{flag},{text_cell(reason)},{more},{text_cell(surface)}\n"
    return rows


def _surface_row(seen: SurfaceCondition, _: Sequence[str]) -> str:
    return f"{seconds(seen.stamp_ns)},{text_cell(seen.label)},{seen.confidence:.4f},{text_cell(seen.reason)}\n"


def _event_row(event: AdhesionEvent, names: Sequence[str]) -> str:
    stamp_ns, kind, axle, distance_m, latitude, longitude, speed_m_s, before, mu, surface = event
    numbers = f"{distance_m:.1f},{latitude:.6f},{longitude:.6f},{speed_m_s:.2f},{before:.4f},{mu:.4f}"
    return (
        f"{seconds(stamp_ns)},{text_cell(kind)},{text_cell(axle_name(axle, names))},"
        f"{numbers.replace('nan', '')},{text_cell(surface)}\n"
    )


class ResultTable(NamedTuple):
    file_name: str
    sample: type
    header: str
    rows: Callable[[Any, Sequence[str]], str]
    keys: tuple[str, ...] = ("time_s",)  # the columns that tell its rows apart

    @contextmanager
    def writer(self, path: Path, axle_names: Sequence[str]) -> Iterator[Callable[[Any], object]]:
        with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            file.write(self.header + "\n")
            yield lambda sample: file.write(self.rows(sample, axle_names))


ADHESION = ResultTable(
    "adhesion.csv",
    AdhesionEstimate,
    "time_s,axle,mu,creep_m_s,mu_max,mu_max_low,mu_max_high,valid,reason,"
    "distance_m,peak_creep_m_s,utilisation,max_effort_n,surface",
    _adhesion_rows,
    ("time_s", "axle"),
)
SURFACE = ResultTable("surface.csv", SurfaceCondition, "time_s,label,confidence,reason", _surface_row)
EVENTS = ResultTable(
    "events.csv",
    AdhesionEvent,
    "time_s,kind,axle,distance_m,latitude,longitude,speed_m_s,mu_before,mu,surface",
    _event_row,
    ("time_s", "kind", "axle"),
)
TABLES = (ADHESION, SURFACE, EVENTS)
