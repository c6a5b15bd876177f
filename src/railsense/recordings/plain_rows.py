"""The fast way through rows that a logger wrote. Whatever is unusual is left to `tables`, which has the messages."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray


def plain_numbers(
    chunk: bytes, separator: str, decimal_mark: str, width: int, columns: Collection[int]
) -> dict[int, NDArray[np.float64]] | None:
    """Some columns of whole lines, if every line is a full row and every cell asked for a plain number or empty."""
    import polars  # most commands never need its start-up time

    if b"#" in chunk or separator == decimal_mark or (decimal_mark == "," and b"." in chunk):
        return None
    codes = np.frombuffer(chunk, np.uint8)
    lines = np.count_nonzero(codes == ord("\n")) + (not chunk.endswith(b"\n"))
    if np.count_nonzero(codes == ord(separator)) != lines * (width - 1):
        return None
    schema = {str(column): polars.Float64 if column in columns else polars.String for column in range(width)}
    try:
        frame = polars.read_csv(
            chunk, has_header=False, separator=separator, schema=schema, decimal_comma=decimal_mark == ","
        )
    except polars.exceptions.PolarsError:
        return None
    series = {column: frame[str(column)] for column in columns}
    if frame.height != lines:
        return None
    numbers = {column: values.to_numpy() for column, values in series.items()}
    if all(values.null_count() for values in series.values()) and np.isnan([*numbers.values()]).all(axis=0).any():
        return None  # an empty row
    return numbers
