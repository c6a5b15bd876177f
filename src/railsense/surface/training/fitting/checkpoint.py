"""Saves a run's state as safetensors, so that resuming unpickles nothing."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from railsense.core.files import atomic
from railsense.core.notice import Warn

VERSION = "1"
EVERY_S = 20.0


class Checkpoint:
    """One phase's modules, optimisers, schedules and loss scalers: anything with a `state_dict`."""

    def __init__(self, path: Path | None, identity: str, parts: Mapping[str, Any]) -> None:
        self._path, self._parts = path, parts
        self._stamp = {"version": VERSION, "identity": identity}
        self._saved_s = time.monotonic()

    def restore(self, warn: Warn) -> dict[str, Any]:
        """Load the parts and return what was saved beside them; nothing, if this run has no checkpoint."""
        if self._path is None or not self._path.is_file():
            return {}
        try:
            with safe_open(self._path, "pt") as file:
                metadata = file.metadata() or {}
                if not self._stamp.items() <= metadata.items():
                    warn(f"{self._path}: from other pictures or settings; starting afresh")
                    return {}
                state = _join(json.loads(metadata["tree"]), file)
        except (SafetensorError, KeyError, ValueError):
            warn(f"{self._path}: damaged; starting afresh")
            return {}
        for name, part in self._parts.items():
            part.load_state_dict(state["parts"][name])
        warn(f"resuming from {self._path}")
        return state["position"]

    def save(self, position: dict[str, Any], *, final: bool) -> None:
        if self._path is None or not (final or time.monotonic() - self._saved_s >= EVERY_S):
            return
        tensors: dict[str, torch.Tensor] = {}
        parts = {name: part.state_dict() for name, part in self._parts.items()}
        tree = _separate({"parts": parts, "position": position}, tensors)
        with atomic(self._path) as scratch:
            save_file(tensors, scratch, {**self._stamp, "tree": json.dumps(tree)})
        self._saved_s = time.monotonic()


def _separate(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    """Move the tensors out of nested state, leaving JSON. Dictionaries become pairs, as some keys are integers."""
    if isinstance(value, torch.Tensor):
        key = str(len(tensors))
        tensors[key] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
        return {"tensor": key, "strides": value.stride()}
    if isinstance(value, dict):
        return {"pairs": [[key, _separate(item, tensors)] for key, item in value.items()]}
    return [_separate(item, tensors) for item in value] if isinstance(value, list | tuple) else value


def _join(value: Any, file: Any) -> Any:
    if isinstance(value, dict) and "tensor" in value:
        # A fused optimiser pairs its moments with the weights by place in memory, so the layout must return too.
        stored = file.get_tensor(value["tensor"])
        return torch.empty_strided(stored.shape, value["strides"], dtype=stored.dtype).copy_(stored)
    if isinstance(value, dict):
        return {key: _join(item, file) for key, item in value["pairs"]}
    return [_join(item, file) for item in value] if isinstance(value, list) else value
