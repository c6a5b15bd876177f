"""The switches of a training run, and the three recipes as sets of them."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, FilePath, model_validator

from railsense.core.config.base import Section
from railsense.core.config.loading import validate
from railsense.surface.training.pictures.split import FOLDS
from railsense.surface.training.switches import Attention, Augment, Device, Head, Recipe

MOBILENET_SMALL = "mobilenetv3_small_100.lamb_in1k"
NO_TEACHER = "none"


class Settings(Section):
    recipe: Recipe
    backbone: str = MOBILENET_SMALL
    weights: FilePath | None = None
    pretrained: bool = True
    frozen: bool = False
    attention: Attention = "none"
    head: Head = "linear"
    augment: Augment = "both"
    generated: float = Field(default=0.0, ge=0, le=20)
    generator_steps: int = Field(default=1000, ge=1, le=1_000_000)
    teacher: str = NO_TEACHER
    teacher_weights: FilePath | None = None
    temperature: float = Field(default=10.0, ge=1, le=100)
    soft_share: float = Field(default=0.5, ge=0, le=1)
    """Lambda of the distillation paper's Eq. 4, which gives it no value."""
    mixed_precision: bool | None = None
    """FP16 with loss scaling on a GPU, bfloat16 on a CPU. None: on a GPU only."""
    epochs: int = Field(default=20, ge=1, le=10_000)
    epoch_share: float = Field(default=1.0, ge=0.01, le=1)
    """Of the training pictures, that one epoch draws. Below 1, those that the network finds hard come more often."""
    batch_size: int | None = Field(default=None, ge=2, le=8192)
    learning_rate: float = Field(default=1e-3, gt=0, le=10)
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    dry_confidence: float | None = Field(default=None, ge=0, le=1)
    novelty_margin: float = Field(default=1.25, ge=0.1, le=100)
    whole_frame: bool = False
    frame_size: int = Field(default=224, ge=96, le=1024)
    patches: bool = False
    simulated: bool = False
    seed: int = Field(default=0, ge=0, lt=2**31)
    folds: int = Field(default=FOLDS, ge=FOLDS, le=50)
    """One fold tests and one validates, so 5 split the pictures 6:2:2."""
    fold: int = Field(default=0, ge=0)
    device: Device = "auto"
    threads: int = Field(default=1, ge=1, le=256)

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.frozen and (
            self.attention != "none" or self.head != "linear" or self.teacher != NO_TEACHER or self.generated
        ):
            raise ValueError("--attention, --head, --teacher and --generated need another recipe than quick")
        if self.frame_size % 32 and (self.generated or self.teacher == "small-sample"):
            raise ValueError("the generator needs a --frame-size that is a multiple of 32")
        if self.fold >= self.folds:
            raise ValueError(f"--fold counts from 0, and there are {self.folds} folds")
        if self.whole_frame and self.patches:
            raise ValueError("--whole-frame and --patches exclude each other")
        return self

    def for_teacher(self) -> "Settings":
        """The teacher's own run: the small-sample recipe, or plain transfer learning on the named network."""
        shared = self.model_dump(include={"pretrained", "augment", "generator_steps", "mixed_precision", "epochs"})
        shared |= self.model_dump(
            include={"epoch_share", "batch_size", "whole_frame", "frame_size", "seed", "folds", "fold"}
        )
        recipe: Recipe = "small-sample" if self.teacher == "small-sample" else "distil"
        backbone = None if recipe == "small-sample" else self.teacher
        return make_settings(recipe, **shared, backbone=backbone, weights=self.teacher_weights, teacher=NO_TEACHER)

    def public(self) -> dict[str, Any]:
        """What may go into a model file: nothing about this machine."""
        return {
            name: value.name if isinstance(value, Path) else value
            for name, value in self.model_dump(exclude={"device", "threads"}).items()
        }


RECIPES: dict[Recipe, dict[str, Any]] = {
    "quick": {"frozen": True, "mixed_precision": False, "epochs": 60, "learning_rate": 2.0},
    "distil": {"teacher": "inception_v3.tv_in1k"},
    "small-sample": {"backbone": "resnet18.a1_in1k", "attention": "cbam", "head": "spinal-res", "generated": 1.0},
}
# A whole-frame model does not run on the locomotive, so it can afford a backbone that knows scenes better.
QUICK_WHOLE_FRAME = {"backbone": "vit_small_patch14_dinov2.lvd142m", "augment": "none"}


def make_settings(recipe: Recipe, **switches: Any) -> Settings:
    """A recipe with some switches changed. None leaves a switch as the recipe has it."""
    changed = {name: value for name, value in switches.items() if value is not None}
    scenes = QUICK_WHOLE_FRAME if recipe == "quick" and changed.get("whole_frame") and "backbone" not in changed else {}
    return validate(Settings, {"recipe": recipe, **RECIPES[recipe], **scenes, **changed}, "option")
