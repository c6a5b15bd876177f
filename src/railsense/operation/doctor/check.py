"""One line of the doctor's answer."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    # warning: something will work less well, or only on the locomotive is it needed. error: it will not work.
    level: Literal["ok", "warning", "error"]
    text: str
    cure: str = ""
