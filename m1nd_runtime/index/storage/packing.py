"""Facts as compressed blobs. The checksum also shows when one is damaged."""

import marshal
import threading
from functools import partial
from itertools import repeat
from typing import Any

import zstandard

from m1nd_runtime.languages.facts import UNKNOWN_BINDING, Bindings, Use, new_binding

_MARSHAL_VERSION = 4


class DamagedBlob(Exception):
    pass


class _Codecs(threading.local):
    """zstd is several times faster than zlib here. Its contexts cannot be shared between threads."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=-1, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack(value: Any) -> bytes:
    return _codecs.compress(marshal.dumps(value, _MARSHAL_VERSION))


def unpack(blob: bytes) -> Any:
    try:
        return marshal.loads(_codecs.decompress(blob))
    except (zstandard.ZstdError, ValueError, EOFError, TypeError, MemoryError) as error:
        raise DamagedBlob("a stored record fails its checksum") from error


def pack_bindings(bindings: Bindings) -> bytes:
    """Pack each name's first binding apart from the rare others, so that unpacking needs no Python loop."""
    others = {key: list(map(tuple, listed)) for key, listed in bindings.items() if len(listed) != 1}
    firsts = map(next, map(iter, bindings.values()), repeat(UNKNOWN_BINDING))
    return pack((list(bindings), list(map(tuple, firsts)), others))


def unpack_bindings(blob: bytes) -> Bindings:
    keys, firsts, others = unpack(blob)
    bindings = dict(zip(keys, map(list, zip(map(new_binding, firsts))), strict=True))
    for key, listed in others.items():
        bindings[key] = list(map(new_binding, listed))
    return bindings


def pack_uses(uses: list[Use]) -> bytes:
    return pack(list(map(tuple, uses)))


def unpack_uses(blob: bytes) -> list[Use]:
    return list(map(partial(tuple.__new__, Use), unpack(blob)))
