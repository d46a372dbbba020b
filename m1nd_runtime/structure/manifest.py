"""`xray.manifest.json`: the rules that a project sets for its own modules.

A module is a path: a folder at any depth, or a file with or without its extension.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from m1nd_runtime.errors import InvalidInput, NotFound, close_names
from m1nd_runtime.languages.catalog import extension_of
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.text import decode, read_bytes

MANIFEST_NAME = "xray.manifest.json"
_KEYS = ("ratified", "layer_order", "forbid", "independent", "require_exists", "libraries")


@dataclass(frozen=True)
class Manifest:
    source: str = "none"
    ratified: bool = False
    layer_order: tuple[tuple[str, ...], ...] = ()
    """The lowest layer comes first. The modules of one layer may use each other."""
    forbid: tuple[tuple[str, ...], ...] = ()
    independent: tuple[tuple[str, ...], ...] = ()
    """Groups of modules that must not use each other."""
    require_exists: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    """The names in the rules that are not the project's own modules."""

    @cached_property
    def modules(self) -> frozenset[str]:
        return frozenset(
            name for group in self.layer_order + self.forbid + self.independent for name in group
        )

    @cached_property
    def _levels(self) -> dict[str, int]:
        return {name: level for level, layer in enumerate(self.layer_order) for name in layer}

    def module_of(self, path: str) -> str:
        """Return the innermost module that the manifest names, or else the path's first segment."""
        return next((name for name in enclosing(path) if name in self.modules), path.partition("/")[0])

    def renamed(self, names: Mapping[str, str]) -> "Manifest":
        layers, forbid, independent = (
            tuple(tuple(names.get(name, name) for name in group) for group in groups)
            for groups in (self.layer_order, self.forbid, self.independent)
        )
        return replace(self, layer_order=layers, forbid=forbid, independent=independent)

    def broken_rule(self, source: str, target: str) -> tuple[str, str, str] | None:
        """Return the rule that forbids `source` to use `target`, and the two modules that it names."""
        inner, outer = list(enclosing(source)), list(enclosing(target))
        for user, used in self.forbid:
            # Where one of the two lies inside the other, its own files are not the other's.
            nested = max(user, used, key=len)
            if user in inner and used in outer and not (nested in inner and nested in outer):
                return "forbid", user, used
        for group in self.independent:
            pair = [next((name for name in names if name in group), "") for names in (inner, outer)]
            if all(pair) and pair[0] != pair[1]:
                return "independent", pair[0], pair[1]
        low, high = (next((name for name in names if name in self._levels), "") for names in (inner, outer))
        return ("layer", low, high) if low and high and self._levels[low] < self._levels[high] else None


def enclosing(path: str) -> Iterator[str]:
    """The names of all the modules that could hold a path, innermost first."""
    yield path
    if extension := extension_of(path):
        yield path[: -len(extension)]
    while path := path.rpartition("/")[0]:
        yield path


def load_manifest(
    workspace: Workspace,
    inline: Mapping[str, object] | None = None,
    path: str | None = None,
    *,
    ratified: bool = False,
) -> Manifest:
    """Load the inline manifest, or else the named file, or else the workspace's own.

    `ratified` applies to an inline manifest only.
    """
    if inline:
        return _parse({**inline, "ratified": True} if ratified else inline, "inline", "The inline manifest")
    name = workspace.relative(path or MANIFEST_NAME)
    try:
        data = read_bytes(str(workspace.root / name), MAX_FILE_BYTES)
    except FileNotFoundError:
        if path or (workspace.root / MANIFEST_NAME).is_symlink():
            raise NotFound(
                f"The manifest {name} does not exist.", "`m1nd xray draft` proposes one."
            ) from None
        return Manifest()
    except OSError as error:
        raise _broken(name, f"cannot be read ({error.strerror or error})") from None
    return parse_manifest(data, name)


def parse_manifest(data: bytes, name: str = MANIFEST_NAME) -> Manifest:
    text = decode(data)
    try:
        return _parse(json.loads(text.content if text else "", object_pairs_hook=_once), f"file:{name}", name)
    except json.JSONDecodeError as error:
        raise _broken(name, f"is not valid JSON (line {error.lineno}: {error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise _broken(name, f"cannot be understood ({error})") from None


def save_manifest(workspace: Workspace, text: str) -> Path:
    """Write the manifest, unless the workspace already has one."""
    path = workspace.root / MANIFEST_NAME
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InvalidInput(
            f"{path} was not written ({error.strerror}).", "Leave out --write to print the draft."
        ) from None
    return path


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if repeated := [key for key in _KEYS if keys.count(key) > 1]:
        raise ValueError(f"`{repeated[0]}` appears twice")
    return dict(pairs)


def _parse(data: object, source: str, title: str) -> Manifest:
    if not isinstance(data, Mapping):
        raise _broken(title, "is not a JSON object")
    # Other keys are free for notes, but a misspelt rule would pass for no rule.
    for key in data.keys() - _KEYS:
        if meant := [each for each in close_names(key, _KEYS, cutoff=0.8) if each not in data]:
            raise _broken(title, f"has the key `{clip(key, 60)}`, which looks like a slip for `{meant[0]}`")
    if not isinstance(data.get("ratified", False), bool):
        raise _broken(title, "has a `ratified` that is neither true nor false")

    def groups(key: str, shape: str, least: int, most: int = 10_000) -> tuple[tuple[str, ...], ...]:
        listed = data.get(key, [])
        items: list[Any] = (
            [[each] if isinstance(each, str) else each for each in listed]
            if isinstance(listed, list)
            else [0]
        )
        for item in items:
            names = item if isinstance(item, list) else []
            if not least <= len(names) <= most or not all(
                isinstance(each, str) and _clean(each) for each in names
            ):
                raise _broken(title, f"needs `{key}` to be a list of {shape}")
        return tuple(
            tuple(name if key == "require_exists" else _clean(name) for name in item) for item in items
        )

    layers = groups("layer_order", "module paths, or of lists of them", 1)
    layered = [name for layer in layers for name in layer]
    if len(layered) > len(set(layered)):
        twice = next(name for name in layered if layered.count(name) > 1)
        raise _broken(title, f"has {clip(twice, 100)} twice in `layer_order`")
    return Manifest(
        source=source,
        ratified=data.get("ratified", False),
        layer_order=layers,
        forbid=groups("forbid", "[from, to] pairs of module paths", 2, 2),
        independent=groups("independent", "lists of two or more module paths", 2),
        require_exists=tuple(text for (text,) in groups("require_exists", "parts of node ids", 1, 1)),
        libraries=tuple(name for (name,) in groups("libraries", "names", 1, 1)),
    )


def _clean(name: str) -> str:
    return name.strip().replace("\\", "/").removeprefix("./").removesuffix("/**").strip("/")


def _broken(title: str, fault: str) -> InvalidInput:
    return InvalidInput(
        f"{title} {fault}, so the architecture was not checked.", "Fix it and run this again."
    )
