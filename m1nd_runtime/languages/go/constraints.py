"""Go's build constraints, as `go help buildconstraint` gives them, and the flags that satisfy a file's."""

import ast
import platform
import re
from itertools import chain, combinations
from typing import NamedTuple

_UNIX = "aix android darwin dragonfly freebsd hurd illumos ios linux netbsd openbsd solaris".split()
_SYSTEMS = {*_UNIX, "js", "nacl", "plan9", "wasip1", "windows", "zos"}
_ARCHITECTURES = set(
    "386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x wasm".split()
)
_GO_NAMES = {"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "armv7l": "arm", "loongarch64": "loong64"}
# By convention `ignore` is never set, and setting it would pull in every generator of every package.
_FIXED = {*_SYSTEMS, *_ARCHITECTURES, "unix", "gc", "gccgo", "ignore"}
_SWITCHES = ("race", "msan", "asan")
_MAX_TAGS = 12
_TAG = re.compile(r"[\w.]+")


class BuildSettings(NamedTuple):
    variables: list[str]
    flags: list[str]


def build_for(path: str, text: str) -> BuildSettings | None:
    """The fewest changes to a default build that take this file in, or None if none does on this machine."""
    header = re.split(r"(?m)^package\s", re.sub(r"(?s)(//[^\n]*)|/\*.*?\*/", r"\1", text), maxsplit=1)[0]
    constraint = " && ".join([*_written(header), *_implied_by_name(path)]) or "gc"
    tags = list(dict.fromkeys(_TAG.findall(constraint)))
    usual = {*_of_this_machine(), *(tag for tag in tags if tag.startswith("go1."))}
    free = [tag for tag in tags if tag not in _FIXED and not tag.startswith("go1.")][:_MAX_TAGS]
    source = _TAG.sub(lambda tag: repr(tag[0]), constraint)
    try:
        tree = ast.parse(
            source.replace("&&", " and ").replace("||", " or ").replace("!", " not ").strip(), mode="eval"
        )
        choices = chain.from_iterable(combinations(free, count) for count in range(len(free) + 1))
        changed = next(each for each in choices if _holds(tree.body, usual ^ set(each)))
    except (SyntaxError, ValueError, RecursionError, MemoryError, StopIteration):
        return None
    own = [tag for tag in changed if tag not in (*_SWITCHES, "cgo")]
    return BuildSettings(
        ["CGO_ENABLED=0"] if "cgo" in changed else [],
        [*(f"-{tag}" for tag in changed if tag in _SWITCHES), *([f"-tags={','.join(own)}"] if own else [])],
    )


def _written(header: str) -> list[str]:
    if lines := re.findall(r"(?m)^[ \t]*//go:build[ \t]+(.*\S)", header):
        return [f"({lines[0]})"]
    # In the older form a space means "or", and a comma "and".
    older = re.findall(r"(?m)^[ \t]*//[ \t]*\+build[ \t]+(.*\S)", header)
    return [f"({' || '.join(line.split()).replace(',', ' && ')})" for line in older]


def _implied_by_name(path: str) -> list[str]:
    parts = path.rpartition("/")[2].removesuffix("_test.go").split("_")[1:]
    implied = [parts.pop()] if parts and parts[-1] in _ARCHITECTURES else []
    return implied + [each for each in parts[-1:] if each in _SYSTEMS]


def _of_this_machine() -> list[str]:
    system, machine = platform.system().lower(), platform.machine().lower()
    return [system, _GO_NAMES.get(machine, machine), "gc", "cgo", *(["unix"] if system in _UNIX else [])]


def _holds(node: ast.expr, tags: set[str]) -> bool:
    match node:
        case ast.BoolOp(operator, operands):
            return (all if isinstance(operator, ast.And) else any)(_holds(each, tags) for each in operands)
        case ast.UnaryOp(ast.Not(), operand):
            return not _holds(operand, tags)
    return isinstance(node, ast.Constant) and node.value in tags
