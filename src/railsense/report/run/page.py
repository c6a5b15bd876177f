"""The report of a run."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from railsense.core.samples import NS, AdhesionEvent
from railsense.recordings.results import axle_name
from railsense.report.page import write_page
from railsense.report.run.charts import run_charts
from railsense.report.run.summary import RunSummary

CALENDAR_NS = 10**18  # later stamps are dates; earlier ones count from the start of a log


def write_run_report(summary: RunSummary, title: str, path: Path, warnings: Sequence[str] = ()) -> None:
    start_ns, samples = summary.first_ns or 0, summary.reasons.total()
    facts = [f"{(summary.last_ns - start_ns) / NS:,.0f} s"]
    if start_ns > CALENDAR_NS:
        facts[0] += f" from {datetime.fromtimestamp(start_ns / NS, UTC):%Y-%m-%d %H:%M:%S} UTC"
    if samples:
        facts += [f"{summary.travelled_m / 1000:,.2f} km", summary.config.vehicle.name]
    write_page(
        "run.html",
        path,
        title,
        subtitle=" · ".join(facts),
        warnings=warnings,
        simulated=summary.simulated,
        model_simulated=summary.model_simulated,
        has_axles=bool(samples),
        axle=axle_name(0, summary.axle_names),
        figures=_figures(summary) if samples else _counts(summary),
        events=[_event(summary, event) | {"still": still} for event, still in summary.events],
        events_left_out=summary.event_counts.total() - len(summary.events),
        surfaces=_shares(summary.labels),
        others=summary.others,
        twist_shares=_shares(summary.others.classes),
        grease_shares=_shares(summary.others.grease_m),
        since=lambda stamp_ns: f"{(stamp_ns - start_ns) / NS:,.1f} s",
        patches=[
            (patch, label, f"{(seen.stamp_ns - start_ns) / NS:.1f} s, {seen.confidence:.0%}")
            for label, kept in summary.patches.items()
            for patch, seen in kept.items[-2:]
        ],
        reasons=[(*key, f"{count / samples:.1%}") for key, count in summary.reasons.most_common()],
        charts=run_charts(summary),
    )


def _shares(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count / counts.total():.0%}" for name, count in (+counts).most_common())


def _counts(summary: RunSummary) -> list[tuple[str, str]]:
    counts = {
        "camera frames": summary.labels.total(),
        "windows of axle twist": summary.others.classes.total(),
        "metres surveyed for grease": summary.others.grease_m.total() // 2,
        "wagons": summary.others.wagon_count,
    }
    return [*((f"{count:,}", meaning) for meaning, count in counts.items() if count), ("none", "axle signals")]


def _figures(summary: RunSummary) -> list[tuple[str, str]]:
    counts = summary.event_counts
    share = f"{summary.evidence_m / summary.travelled_m:.0%}" if summary.travelled_m else "none"
    figures = [
        (str(counts["low_adhesion"]), "low-adhesion alarms"),
        (str(counts["slip"] + counts["slide"]), "slips and slides"),
        (share, "of the distance had evidence from the wheels"),
        (
            f"{summary.lowest:.3f}" if math.isfinite(summary.lowest) else "unknown",
            "lowest adhesion estimated, on any axle",
        ),
    ]
    if summary.scored:
        figures.append((f"{summary.error_sum / summary.scored:.1%}", "mean error against the truth, where valid"))
    return figures


def _event(summary: RunSummary, event: AdhesionEvent) -> dict[str, Any]:
    time = f"{(event.stamp_ns - (summary.first_ns or 0)) / NS:,.1f} s"
    if event.stamp_ns > CALENDAR_NS:
        time += f" ({datetime.fromtimestamp(event.stamp_ns / NS, UTC):%H:%M:%S})"
    fix = f" ({event.latitude:.5f}, {event.longitude:.5f})" if math.isfinite(event.latitude) else ""
    return {
        "kind": event.kind.replace("_", " "),
        "alarm": event.kind == "low_adhesion",
        "time": time,
        "place": f"{event.distance_m:,.0f} m{fix}",
        "speed": f"{abs(event.speed_m_s) * 3.6:.0f} km/h",
        "axle": axle_name(event.axle, summary.axle_names),
        "change": f"{event.mu_before:.3f} \N{RIGHTWARDS ARROW} {event.mu:.3f}",
        "surface": event.surface,
    }
