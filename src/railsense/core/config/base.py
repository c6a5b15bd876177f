from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator

FILE_KEYS = ("model", "source", "library", "map", "applicators", "folder")  # in any section


class Section(BaseModel):
    """A group of parameters. The docstring under each field is its entry in the generated parameter page."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @field_validator(*FILE_KEYS, "engine_cache", check_fields=False)
    @classmethod
    def _has_a_home(cls, path: object) -> object:
        try:
            Path(str(path)).expanduser()
        except RuntimeError:
            home = str(path).partition("/")[0]
            raise ValueError(f"{home} is no user's home folder; give the full path") from None
        return path
