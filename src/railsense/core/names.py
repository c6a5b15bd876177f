"""The order of names that people have numbered."""

import re


def natural(name: object) -> str:
    """A sort key by which part_2 comes before part_10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), str(name))
