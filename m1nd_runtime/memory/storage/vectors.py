"""Vectors as bytes, and an exact nearest-neighbour scan. An endpoint's vectors work without numpy too."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from operator import mul


def pack(vector: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(vector)}f", *vector)


def unpack(data: bytes | bytearray) -> Sequence[float]:
    return struct.unpack(f"<{len(data) // 4}f", data)


def dot(one: Sequence[float], other: Sequence[float]) -> float:
    return float(sum(map(mul, one, other)))


def unit(vector: Sequence[float]) -> list[float]:
    length = math.sqrt(dot(vector, vector)) or 1.0
    return [value / length for value in vector]


class VectorTable:
    """The vectors of one model, under rising row numbers."""

    def __init__(self) -> None:
        self._rows: list[int] = []
        self._data = bytearray()

    @property
    def last(self) -> int:
        return self._rows[-1] if self._rows else 0

    def extend(self, rows: Iterable[tuple[int, bytes]]) -> None:
        for row, vector in rows:
            self._rows.append(row)
            self._data += vector

    def ranked(self, vector: Sequence[float]) -> Iterator[tuple[int, float]]:
        """Give each row with its cosine, highest first."""
        if self._rows and find_spec("numpy"):
            import numpy

            matrix = numpy.frombuffer(self._data, "<f4").reshape(len(self._rows), len(vector))
            products = matrix @ numpy.asarray(vector, "<f4")
            return (
                (self._rows[position], float(products[position])) for position in numpy.argsort(-products)
            )
        width = 4 * len(vector)
        cosines = [
            dot(vector, unpack(self._data[at : at + width])) for at in range(0, len(self._data), width)
        ]
        return iter(sorted(zip(self._rows, cosines, strict=True), key=lambda pair: -pair[1]))
