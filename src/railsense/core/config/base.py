from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A group of parameters. The docstring under each field is its entry in the generated parameter page."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)
