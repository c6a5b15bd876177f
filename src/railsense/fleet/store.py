"""The results folder: a Parquet file for each run, and a ledger that spares later calls some work.

A run's file is named after its recording's content and says all about itself, so whenever a call is cut short, the
folder holds whole runs only, and each once. Losing the ledger costs only time.
"""

import fcntl
import io
import json
import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import polars as pl
from pydantic import BaseModel, ValidationError

from railsense.core.config.base import Section
from railsense.core.errors import InputError
from railsense.core.files import SCRATCH_PREFIX, atomic
from railsense.core.notice import Warn
from railsense.core.samples import NS
from railsense.fleet.replaying.sources import LEDGER, TABLES
from railsense.recordings.guards import keep_survey

FACTS, SIGNATURE, GREASE = "railsense", "railsense.signature", "railsense.grease"  # keys of the Parquet metadata
DAY_S, YEAR_2000_S = 86_400, 946_684_800


class RunFacts(Section):
    version: Literal[1] = 1
    source: str
    digest: str  # of the recording
    settings: str  # a digest of all else that the results depend on
    namespace: str = ""
    start_ns: int = 0
    samples: int = 0
    seconds: float = 0.0
    metres: float = 0.0
    placed_m: float = 0.0  # with a position
    evidence_m: float = 0.0
    position_error_m: float = 0.0  # the mean
    slips: int = 0
    lack: str = ""  # the commonest reason for no evidence
    survey: bool = False  # it has a grease layer
    surveyed: bool = False  # it is a survey's folder, and no recording
    notes: str = ""

    @property
    def date_s(self) -> float | None:
        """None for a clock that starts at zero, or that is wrong: a run from the future would outweigh all others."""
        return self.start_ns / NS if YEAR_2000_S < self.start_ns / NS < time.time() + 30 * DAY_S else None


class Replayed(NamedTuple):
    facts: RunFacts
    parquet: bytes

    @classmethod
    def pack(cls, facts: RunFacts, cells: pl.DataFrame, signature: object, grease: object) -> Self:
        file = io.BytesIO()
        metadata = {FACTS: facts.model_dump_json(), SIGNATURE: json.dumps(signature), GREASE: json.dumps(grease)}
        cells.write_parquet(file, metadata=metadata)
        return cls(facts, file.getvalue())


class StoredRun(NamedTuple):
    facts: RunFacts
    path: Path

    def cells(self) -> pl.DataFrame:
        return pl.read_parquet(self.path.read_bytes())

    def attached(self, key: str) -> Any:
        return json.loads(pl.read_parquet_metadata(self.path.read_bytes())[key])


class Ledger(BaseModel):
    version: Literal[1] = 1
    files: dict[str, tuple[str, str]] = {}  # by path: stamp and digest
    refused: dict[str, tuple[str, str]] = {}  # by digest: settings and cause
    repeats: dict[str, tuple[str, str]] = {}  # by digest: settings, and the digest of the run that it repeats


class Store:
    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder, self._warn = folder, warn
        self.runs: dict[str, StoredRun] = {}  # by digest
        self.ledger = Ledger()

    def __enter__(self) -> Self:
        keep_survey(self.folder)
        if not (self.folder / LEDGER).exists() and not any(self.folder.glob("runs/*.parquet")):
            for path in filter(Path.exists, (self.folder / name for name in TABLES)):
                raise InputError(
                    f"{path}: not a fleet's result, and would be overwritten; move it or choose another -o"
                )
        (self.folder / "runs").mkdir(parents=True, exist_ok=True)
        self._lock = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise InputError(f"{self.folder}: another railsense fleet is writing here") from None
        for scratch in [*self.folder.glob(f"{SCRATCH_PREFIX}*"), *self.folder.glob(f"runs/{SCRATCH_PREFIX}*")]:
            shutil.rmtree(scratch, ignore_errors=True)  # left by a call that was killed
        with suppress(FileNotFoundError, ValidationError):
            self.ledger = Ledger.model_validate_json((self.folder / LEDGER).read_bytes())
        self.save()
        for path in sorted(self.folder.glob("runs/*.parquet")):
            self._load(path)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.save()
        finally:
            os.close(self._lock)

    def save(self) -> None:
        with atomic(self.folder / LEDGER) as scratch:
            scratch.write_text(self.ledger.model_dump_json(), encoding="utf-8")

    def add(self, result: Replayed) -> None:
        facts = result.facts
        name = re.sub(r"[^\w.-]", "_", Path(facts.source).stem, flags=re.ASCII).lstrip(".")[:80]
        earlier = self.runs.get(facts.digest)
        path = earlier.path if earlier else self.folder / "runs" / f"{name}-{facts.digest}.parquet"
        with atomic(path) as scratch:
            scratch.write_bytes(result.parquet)
        self.runs[facts.digest] = StoredRun(facts, path)
        self.ledger.refused.pop(facts.digest, None)
        self.ledger.repeats.pop(facts.digest, None)

    def remove(self, digest: str) -> None:
        self.runs.pop(digest).path.unlink()

    def remove_repeat(self, repeat: StoredRun, original: StoredRun) -> None:
        """From now on `original` stands for it, and for the files that it stood for."""
        repeats, digest = self.ledger.repeats, repeat.facts.digest
        repeats[digest] = (repeat.facts.settings, digest)
        repeats |= {each: (used, original.facts.digest) for each, (used, of) in repeats.items() if of == digest}
        self.remove(digest)

    def holder(self, digest: str) -> StoredRun | None:
        """The run with this content, or the one that it repeats."""
        return self.runs.get(digest) or self.runs.get(self.ledger.repeats.get(digest, ("", ""))[1])

    def is_settled(self, digest: str, settings: str) -> bool:
        """Whether replaying this content again would tell nothing new."""
        if digest in self.runs and self.runs[digest].facts.settings == settings:
            return True
        repeats = self.ledger.repeats.get(digest, ("",))[0] == settings and self.holder(digest) is not None
        return repeats or self.ledger.refused.get(digest, ("",))[0] == settings

    def _load(self, path: Path) -> None:
        try:
            content = path.read_bytes()
            facts = RunFacts.model_validate_json(pl.read_parquet_metadata(content)[FACTS])
            pl.read_parquet(content)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, KeyError, ValidationError):
            self._warn(f"{path}: damaged, or not a run of format 1; ignored until its recording is named again")
        else:
            self.runs.setdefault(facts.digest, StoredRun(facts, path))
