"""The fast way through rows that a logger wrote. Whatever is unusual is left to `reader`, which has the messages."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ])[\d:.]{8,}(Z|[-+][\d:]+)?\r?")


class Plain(NamedTuple):
    rows: int
    numbers: dict[int, NDArray[np.float64]]  # by column
    seconds: dict[int, NDArray[np.float64]]  # of the columns of ISO dates


def plain_numbers(
    chunk: bytes, separator: str, decimal_mark: str, width: int, columns: Collection[int]
) -> Plain | None:
    """Some columns of whole lines, if every line is a full row and every cell asked for a number, a date or empty."""
    import polars  # most commands never need its start-up time

    if b"#" in chunk or separator == decimal_mark or (decimal_mark == "," and b"." in chunk):
        return None
    codes = np.frombuffer(chunk, np.uint8)
    lines = np.count_nonzero(codes == ord("\n")) + (not chunk.endswith(b"\n"))
    if np.count_nonzero(codes == ord(separator)) != lines * (width - 1):
        return None
    first = chunk[: chunk.find(b"\n")].decode(errors="replace").split(separator)
    dates = {column: match for column in columns if column < len(first) and (match := _DATE.fullmatch(first[column]))}
    schema = {
        str(each): polars.Float64 if each in columns and each not in dates else polars.String for each in range(width)
    }
    try:
        frame = polars.read_csv(
            chunk, has_header=False, separator=separator, schema=schema, decimal_comma=decimal_mark == ","
        )
        seconds = {
            column: frame[str(column)]
            .str.to_datetime(f"%Y-%m-%d{match[1]}%H:%M:%S%.f{'%#z' if match[2] else ''}", time_unit="us")
            .dt.epoch("us")
            .to_numpy()
            / 1e6
            for column, match in dates.items()
        }
    except polars.exceptions.PolarsError:
        return None
    numbers = {column: frame[str(column)].to_numpy() for column in columns if column not in dates}
    if frame.height != lines or any(np.isnan(each).any() for each in seconds.values()):
        return None
    holed = not seconds and all(frame[str(column)].null_count() for column in numbers)
    if holed and np.isnan([*numbers.values()]).all(axis=0).any():
        return None  # an empty row
    return Plain(int(lines), numbers, seconds)
