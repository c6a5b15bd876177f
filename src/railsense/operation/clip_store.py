"""The event recorder's folder: a bag a clip, within a quota."""

import re
import shutil
from collections import deque
from datetime import UTC, datetime
from pathlib import Path

from railsense.core.config.events import EventsConfig
from railsense.core.files import SCRATCH_PREFIX, atomic
from railsense.core.samples import NS
from railsense.operation.clips import Clip, clip_limit_bytes
from railsense.recordings.bags import BagWriter

# A serial number comes first, because the clock may be set back. Nothing with another name is counted or deleted.
_NAME = re.compile(r"(\d{6,})-\d{8}T\d{6}Z-[a-z_]+")


def _size_bytes(bag: Path) -> int:
    return sum(file.stat().st_size for file in bag.iterdir())


class ClipStore:
    def __init__(self, folder: Path, config: EventsConfig, namespace: str = "/") -> None:
        self.folder, self._namespace = folder, namespace
        # Old clips go only once the new one is safe on disk, so its room is kept free beforehand.
        self._keep_bytes = config.quota_mb * 1e6 - clip_limit_bytes(config)
        self.saved = self.used_bytes = 0

    def save(self, clip: Clip) -> Path:
        """An OSError leaves the folder's recordings as they were."""
        for unfinished in self.folder.glob(f"{SCRATCH_PREFIX}*/*"):  # left by a power cut
            if _NAME.fullmatch(unfinished.name):
                shutil.rmtree(unfinished.parent)
        named = ((_NAME.fullmatch(path.name), path) for path in self.folder.glob("*/"))
        earlier = deque(sorted((int(match[1]), path) for match, path in named if match))
        start = datetime.fromtimestamp(clip.entries[0].logged_ns / NS, UTC)
        kind = re.sub("[^a-z]+", "_", clip.kind)[:30] or "event"
        path = self.folder / f"{earlier[-1][0] + 1 if earlier else 1:06d}-{start:%Y%m%dT%H%M%SZ}-{kind}"
        with atomic(path) as scratch, BagWriter(scratch, self._namespace, compress=True, durable=False) as bag:
            for entry in clip.entries:
                bag.write(*entry)
        self.saved += 1
        self.used_bytes = _size_bytes(path) + sum(_size_bytes(bag) for _, bag in earlier)
        while earlier and self.used_bytes > self._keep_bytes:
            oldest = earlier.popleft()[1]
            self.used_bytes -= _size_bytes(oldest)
            shutil.rmtree(oldest)
        return path
