"""The choices that training offers, apart from the settings so that `--help` need not import pydantic."""

from typing import Literal

Recipe = Literal["quick", "distil", "small-sample"]
Augment = Literal["both", "geometric", "pixel", "shadows", "none"]
Attention = Literal["none", "se", "cbam"]
Head = Literal["linear", "spinal", "spinal-res"]
Device = Literal["auto", "cpu", "cuda"]
Study = Literal["distil", "precision", "small-sample"]
