"""A stream of any length, in bounded memory."""

from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Thinned(Generic[Item]):
    """An even sample of a stream. Of neighbours that must become one, the least by `key` stays."""

    def __init__(self, limit: int, key: Callable[[Item], float] = lambda _: 0.0) -> None:
        self.items: list[Item] = []
        self._limit, self._key, self._stride, self._count = limit, key, 1, 0

    def add(self, item: Item) -> None:
        if self._count % self._stride:
            self.items[-1] = min(self.items[-1], item, key=self._key)
        else:
            if len(self.items) == self._limit:
                pairs = zip(self.items[::2], self.items[1::2], strict=True)
                self.items, self._stride = [min(pair, key=self._key) for pair in pairs], 2 * self._stride
            self.items.append(item)
        self._count += 1
