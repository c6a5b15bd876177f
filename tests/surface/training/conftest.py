import cv2
import numpy as np
import pytest


@pytest.fixture
def colours(tmp_path):
    """A labelled folder of noisy patches: two classes, five runs that both share, three pictures a run."""
    rng = np.random.default_rng(0)
    for name, bgr in {"dry": (60, 60, 190), "<b>frost": (190, 60, 60)}.items():
        for number in range(15):
            path = tmp_path / "set" / name / f"run{number // 3}" / f"{number}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), rng.normal(np.add(bgr, rng.normal(0, 8, 3)), 10, (224, 96, 3)).astype(np.uint8))
    return tmp_path / "set"
