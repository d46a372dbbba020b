"""MIND: a few slots of remembered vectors that harden as they are reinforced.

    mind = Mind(dim=2, max_slots=8)
    mind.update([1.0, 0.1])
    mind.update([1.0, 0.2])
    mind.query([1.0, 0.0]).confidence

It gives the results of the MIND 0.1.0 library to the bit, so every step is rounded to float32.
"""

import math
import os
import struct
from array import array
from collections.abc import Iterable, Sequence
from operator import mul
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.errors import InvalidInput, StateError
from m1nd_runtime.memory.storage.vectors import dot, pack, unpack
from m1nd_runtime.workspace.atomic import write_atomically

_HEADER = struct.Struct("<IIiiifffffii")
_MAGIC = 0x4D494E44
_VERSION = 1
_MOST = 2**31 - 1


def _single(value: float) -> float:
    return array("f", [value])[0]


_SAME = _single(0.85)
_HARDENING = _single(0.995)
_SOFTENING = _single(1.0005)
_FLOOR = _single(0.05)


class Outcome(NamedTuple):
    action: str
    """It is `created` or `reinforced`, or `ignored` for a zero vector and when every slot is taken."""
    slot: int | None


class Hint(NamedTuple):
    slot: int | None
    vector: tuple[float, ...] | None
    confidence: float


class Plasticity(NamedTuple):
    plasticity: float
    stability: float
    age: float


class Temporal(NamedTuple):
    age: float
    plasticity: float
    velocity: float
    maturity: float
    last_reinforcement_age: float
    time_since_reinforcement: float
    total_updates: int
    total_reinforcements: int


class Calibration(NamedTuple):
    age: float
    plasticity: float
    velocity: float
    maturity: float
    reinforcement_ratio: float

    def to_bytes(self) -> bytes:
        return pack(self)


class Mind:
    """Bad input raises `M1ndError` and changes nothing."""

    def __init__(self, dim: int, max_slots: int, initial_plasticity: float = 1.0) -> None:
        if not all(isinstance(size, int) and 0 < size <= _MOST for size in (dim, max_slots)):
            raise InvalidInput(
                f"A Mind cannot have dim {dim} and max_slots {max_slots}.", "Give whole numbers from 1."
            )
        if not 0.05 <= initial_plasticity <= 1:
            raise InvalidInput(f"A plasticity of {initial_plasticity} is out of range.", "Give 0.05 to 1.")
        self.dim = dim
        self.max_slots = max_slots
        self._initial = _single(initial_plasticity)
        self.reset()

    def reset(self) -> None:
        self._slots: list[Sequence[float]] = []
        self._weights: list[float] = []
        self._plasticity = self._previous = self._initial
        self._age = self._velocity = self._reinforced_at = 0.0
        self._updates = self._reinforcements = 0

    @property
    def slot_count(self) -> int:
        return len(self._slots)

    def update(self, vector: Iterable[float], dt: float = 1.0) -> Outcome:
        """Take in one experience, `dt` after the last. Time passes even if it is ignored."""
        given, dt = self._checked(vector), _single(dt)
        age = _single(self._age + dt)
        if not (dt > 0 and math.isfinite(age) and math.isfinite(_single(1 / dt))):
            raise InvalidInput(f"The time step {dt} cannot be used.", "Give a finite dt above 0.")
        slot, cosine = self._best(given)
        before = self._plasticity
        if slot is not None and cosine > _SAME:
            kept = array("f", [value * _single(1 - before) for value in self._slots[slot]])
            taken = array("f", [value * before for value in given])
            self._slots[slot] = array("f", map(float.__add__, kept, taken))
            self._weights[slot] = _single(self._weights[slot] + 1)
            self._reinforced_at = age
            self._reinforcements = min(self._reinforcements + 1, _MOST)
            outcome = Outcome("reinforced", slot)
        elif len(self._slots) < self.max_slots and _exact_dot(given, given):
            self._slots.append(given)
            self._weights.append(1.0)
            outcome = Outcome("created", len(self._slots) - 1)
        else:
            outcome = Outcome("ignored", None)
        factor = _HARDENING if outcome.action == "reinforced" else _SOFTENING
        self._previous, self._plasticity = before, min(max(_single(before * factor), _FLOOR), 1.0)
        self._age, self._updates = age, min(self._updates + 1, _MOST)
        self._velocity = _single(_single(before - self._plasticity) / dt)
        return outcome

    def query(self, vector: Iterable[float]) -> Hint:
        """Give the nearest slot. Confidence grows with similarity, stability and reinforcement."""
        slot, cosine = self._best(self._checked(vector))
        if slot is None:
            return Hint(None, None, 0.0)
        weight = self._weights[slot]
        settled = _single(cosine * self.plasticity().stability)
        return Hint(slot, tuple(self._slots[slot]), _single(settled * _single(weight / _single(weight + 1))))

    def plasticity(self) -> Plasticity:
        return Plasticity(self._plasticity, _single(1 - self._plasticity), self._age)

    def temporal(self) -> Temporal:
        maturity = _single(self._age * self.plasticity().stability)
        since = _single(self._age - self._reinforced_at)
        return Temporal(
            age=self._age,
            plasticity=self._plasticity,
            velocity=self._velocity,
            maturity=maturity,
            last_reinforcement_age=self._reinforced_at,
            time_since_reinforcement=since,
            total_updates=self._updates,
            total_reinforcements=self._reinforcements,
        )

    def calibration(self) -> Calibration:
        ratio = _single(_single(self._reinforcements) / _single(self._updates)) if self._updates else 0.0
        return Calibration(*self.temporal()[:4], ratio)

    def to_bytes(self) -> bytes:
        sizes = (self.dim, self.max_slots, len(self._slots))
        times = (self._plasticity, self._age, self._previous, self._velocity, self._reinforced_at)
        header = _HEADER.pack(_MAGIC, _VERSION, *sizes, *times, self._updates, self._reinforcements)
        return header + b"".join(
            [pack([*slot, weight]) for slot, weight in zip(self._slots, self._weights, strict=True)]
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file is replaced whole or not at all."""
        try:
            write_atomically(Path(path), self.to_bytes())
        except OSError as error:
            raise StateError(f"{path} cannot be written ({error.strerror}).", "Give another path.") from error

    def load(self, path: str | os.PathLike[str]) -> None:
        try:
            with open(path, "rb") as file:
                fits = os.fstat(file.fileno()).st_size <= _HEADER.size + self.max_slots * 4 * (self.dim + 1)
                # The start of a file that is too long is enough to say what is wrong with it.
                data = file.read(-1 if fits else _HEADER.size + 1)
        except OSError as error:
            raise InvalidInput(f"{path} cannot be read ({error.strerror}).", "Give a saved state.") from error
        self.load_bytes(data)

    def load_bytes(self, data: bytes) -> None:
        if len(data) < _HEADER.size or _HEADER.unpack_from(data)[0] != _MAGIC:
            raise _unloadable("it is not a MIND state")
        _, version, dim, max_slots, count, *times, updates, reinforcements = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise _unloadable(f"its version is {version}, not {_VERSION}")
        if (dim, max_slots) != (self.dim, self.max_slots):
            raise _unloadable(
                f"it has dim {dim} and max_slots {max_slots}, not {self.dim} and {self.max_slots}"
            )
        if not 0 <= count <= max_slots or len(data) != _HEADER.size + count * 4 * (dim + 1):
            raise _unloadable("its length does not fit its slot count")
        values = unpack(data[_HEADER.size :])
        weights = list(values[dim :: dim + 1])
        is_sound = all(map(math.isfinite, [*times, *values])) and _FLOOR <= times[0] <= 1
        if not is_sound or min([times[1], updates - reinforcements, reinforcements, *weights]) < 0:
            raise _unloadable("it holds impossible numbers")
        self._slots = [values[start : start + dim] for start in range(0, len(values), dim + 1)]
        self._weights = weights
        self._plasticity, self._age, self._previous, self._velocity, self._reinforced_at = times
        self._updates, self._reinforcements = updates, reinforcements

    def _checked(self, vector: Iterable[float]) -> Sequence[float]:
        try:
            given = array("f", list(vector))
        except (TypeError, OverflowError) as error:
            raise InvalidInput(f"That is not a vector ({error}).", "Give a list of numbers.") from None
        if len(given) != self.dim:
            raise InvalidInput(f"The vector has {len(given)} numbers.", f"This Mind takes {self.dim}.")
        if not math.isfinite(_single(dot(given, given))):
            raise InvalidInput(
                "The vector holds NaN, infinity or too large a number.", "Give finite numbers."
            )
        return given

    def _best(self, vector: Sequence[float]) -> tuple[int | None, float]:
        # Rounding each step is slow, so only the slots that could win get it.
        rough = [dot(slot, vector) / (math.hypot(*slot) or 1.0) for slot in self._slots]
        least = max(rough, default=0.0) - 1e-6 * (self.dim + 10) * math.hypot(*vector)
        length = _single(math.sqrt(_exact_dot(vector, vector)))
        best, best_cosine = None, 0.0
        for position, slot in enumerate(self._slots):
            if rough[position] >= least:
                lengths = _single(_single(math.sqrt(_exact_dot(slot, slot))) * length)
                cosine = _single(_exact_dot(slot, vector) / lengths) if lengths else 0.0
                if cosine > best_cosine:
                    best, best_cosine = position, cosine
        return best, best_cosine


def _exact_dot(one: Sequence[float], other: Sequence[float]) -> float:
    total = array("f", [0.0])
    for product in array("f", map(mul, one, other)):
        total[0] += product
    return total[0]


def _unloadable(reason: str) -> InvalidInput:
    return InvalidInput(
        f"That state cannot be loaded: {reason}. Nothing was changed.",
        "Load a state that a Mind of this size saved.",
    )
