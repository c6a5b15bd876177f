"""Find the rail head in camera frames, follow it, and cut a small upright patch from it."""

from railsense.surface.ingest.patch import PATCH_COLUMNS, PATCH_ROWS
from railsense.surface.ingest.search import locate_head
from railsense.surface.ingest.stage import CameraIngest, extract_patch

__all__ = ["PATCH_COLUMNS", "PATCH_ROWS", "CameraIngest", "extract_patch", "locate_head"]
