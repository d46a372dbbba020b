"""Reading `Cargo.toml`."""

import tomllib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from m1nd_runtime.languages.manifests import dig, text_at

_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies")


@lru_cache(maxsize=512)
def load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def fault(text: str) -> str | None:
    try:
        tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return f"not valid TOML ({error})"
    return None


def table(value: Any, *keys: str) -> dict[str, Any]:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def dependencies(manifest: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The dependencies of every kind and target, each under the key that it is listed by."""
    for section in (manifest, *table(manifest, "target").values()):
        for name in _DEPENDENCY_TABLES:
            yield from table(section, name).items()


def library_name(manifest: dict[str, Any]) -> str:
    return (text_at(manifest, "lib", "name") or text_at(manifest, "package", "name") or "").replace("-", "_")


def library_file(manifest: dict[str, Any]) -> str:
    return text_at(manifest, "lib", "path") or "src/lib.rs"
