"""Reading a stack trace of Python, JavaScript, Rust, Go or the JVM."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

_LINE_CHARS = 1_000
"""Lines are cut here before a frame's pattern sees them, which keeps the time linear in the text."""

# The patterns are left uncompiled until a text passes this one, since every search query comes through here.
_FRAME_HINT = r':\d|", line \d|\.pyc? in |\.(?:java|kts?|scala|groovy)\)|\x1b'
_FRAME_START = (
    r'(?<=\S)(?<!panicked)\s+(?=File "|Traceback \(|Caused by: |at (?:\S{1,200} ){0,2}\S{1,300}:\d)'
)
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"


class Frame(NamedTuple):
    path: str
    """The path as printed, with forward slashes.

    On the JVM it is made from the package and the file's name.
    """
    line: int | None
    function: str | None
    """The function's own name, without its class or module."""


@dataclass(frozen=True)
class Trace:
    language: str
    frames: list[Frame]
    """The innermost frame comes first. Among chained errors, the first cause comes first."""
    error_type: str | None
    error_message: str | None


_PYTHON = r'File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<name>[\w<>.]+))?'
_PYTEST = r"^\s*(?P<path>(?:[A-Z]:)?[^\s:][^:]*\.py):(?P<line>\d+):(?: in (?P<name>[\w<>]+)| \w*|)$"
_IPYTHON = r"^File (?P<path>\S.*\.py):(?P<line>\d+), in (?P<name>[\w<>.]+)"
_OLD_IPYTHON = r"^\s*(?P<path>\S+\.py)c? in (?P<name>[\w<>]+)(?:\(|$)"
_V8 = (
    r"\bat (?:async )?(?:(?:new )?(?P<name>[^\s(]+)(?: \[as \S+\])? \()?"
    r"(?P<path>[^\s(].*?):(?P<line>\d+):\d+\)?(?: \{)?$"
)
_V8_MID_LINE = r"\bat (?:(?:async |new )?(?P<name>[\w$.<>]+) \()?(?P<path>[^\s()]+?):(?P<line>\d+):\d+"
_NOT_A_SCRIPT = r"\.rs$|(?:^|[\sT])\d\d?$"
"""A Rust frame and a time of day ("at 10:05:52") both look like V8's frames."""
_VITEST = r"❯ (?:(?P<name>[^\s/]+) )?(?P<path>\S+):(?P<line>\d+):\d+"
_FIREFOX = r"^\s*(?P<name>[\w$./<*]*)@(?P<path>\S+):(?P<line>\d+):\d+$"
_RUST_PLACE = r"(?:^\s*at |panicked at (?:'.*', )?|--> )(?P<path>\S.*?\.rs):(?P<line>\d+)"
_RUST_FUNCTION = r"^\s*\d+:\s+(?:0x\w+ - )?(?P<name>\S.*?)(?:::h[0-9a-f]{16})?$"
_GO_PLACE = r"^\s*(?P<path>\S.*?\.go):(?P<line>\d+)(?: \+0x\w+.*|: .*)?$"
_GO_FUNCTION = (
    r"^\s*(?:created by )?(?P<name>[^\s(]+(?:\(\*?[\w\[\].]+\)[^\s(]+)?)(?:\(.*\))?(?: in goroutine \d+)?$"
)
_JVM = (
    r"\bat (?:[\w.@-]*/)*(?P<owner>[\w$.]+)\.(?P<name>[^.(]+)"
    r"\((?P<file>[\w$-]+\.(?:java|kts?|scala|groovy))(?::(?P<line>\d+))?\)"
)

_PYTHON_ERROR = r"^(?:E\s+|\s*\| )?(?P<type>(?:\w+\.)*[A-Z]\w*)(?:: (?P<message>.*))?$"
_THROWN = (
    r"(?<![\w$.])(?P<type>[\w$.]*(?:Error|Exception|Failure|Throwable))(?: \[\w+\])?(?:: (?P<message>.*))?$"
)
_RUST_PANIC = r"panicked at (?:'(?P<old>.*)', \S+|.*:\n(?P<new>.*))"
_GO_PANIC = r"(?m)^(?P<type>panic|fatal error): (?P<message>.*)"


def read_trace(text: str, language: str | None = None) -> Trace | None:
    """Return the trace with the most frames, or None if the text has no frame."""
    return max(read_traces(text, language), key=lambda trace: len(trace.frames), default=None)


def read_traces(text: str, language: str | None = None) -> list[Trace]:
    """Return one trace for each language that has frames in the text, or only for the one named."""
    if not re.search(_FRAME_HINT, text):
        return []
    lines = [re.sub(_COLOUR, "", line[:_LINE_CHARS]).rstrip() for line in _lines(text)]
    traces = [read(lines) for name, read in _READERS.items() if language in (None, *name.split())]
    return [trace for trace in traces if trace.frames]


def _lines(text: str) -> Iterator[str]:
    """Split the text into lines, and restore the breaks of a trace that a log has joined into one."""
    for line in text.splitlines():
        pieces = re.split(_FRAME_START, line)
        yield from pieces if len(pieces) > 2 or len(line) > _LINE_CHARS else [line]


def _frame(path: str, line: str | None, name: str | None) -> Frame:
    path = path.replace("\\", "/")
    if "://" in path:
        path = unquote(re.sub(r"^[\w+-]+://[^/]*|\?.*", "", path))
    last = re.findall(r"[\w$]+", name or "")[-1:] if not (name or "").endswith(">") else []
    return Frame(path, int(line[:9]) if line else None, last[0] if last else None)


def _matches(lines: list[str], *patterns: str) -> Iterator[Frame]:
    for line in lines:
        if found := next(filter(None, (re.search(pattern, line) for pattern in patterns)), None):
            yield _frame(found["path"], found.groupdict().get("line"), found["name"])


def _sections(lines: list[str], divider: str) -> list[list[str]]:
    found: list[list[str]] = [[]]
    for line in lines:
        if re.search(divider, line):
            found.append([])
        found[-1].append(line)
    return found


def _python(lines: list[str]) -> Trace:
    frames: list[Frame] = []
    for section in _sections(
        lines, r"Traceback \(most recent|During handling of|was the direct cause|^_{3,} \S+ _{3,}$"
    ):
        own = list(_matches(section, _PYTHON, _PYTEST, _IPYTHON, _OLD_IPYTHON))
        frames += own if any("most recent call first" in line for line in section) else own[::-1]
    errors = [found for line in lines if (found := re.match(_PYTHON_ERROR, line))]
    named = [
        each for each in errors if re.search("Error|Exception|Exit|Interrupt|Warning", each["type"])
    ] or errors
    return Trace("python", frames, *(named[-1].groups() if named else (None, None)))


def _javascript(lines: list[str]) -> Trace:
    frames = [
        frame
        for frame in _matches(lines, _V8, _VITEST, _FIREFOX, _V8_MID_LINE)
        if not re.search(_NOT_A_SCRIPT, frame.path)
    ]
    is_typed = any(frame.path.endswith((".ts", ".tsx", ".mts", ".cts")) for frame in frames)
    error = next(filter(None, (re.search(_THROWN, line) for line in lines)), None)
    return Trace(
        "typescript" if is_typed else "javascript", frames, *(error.groups() if error else (None, None))
    )


def _with_function_above(lines: list[str], place: str, function: str, noise: str) -> list[Frame]:
    frames = []
    for above, line in zip(["", *lines], lines, strict=False):
        if found := re.search(place, line):
            named = re.match(function, above)
            frames.append(
                _frame(found["path"], found["line"], re.sub(noise, "", named["name"]) if named else None)
            )
    return frames


def _rust(lines: list[str]) -> Trace:
    frames = _with_function_above(lines, _RUST_PLACE, _RUST_FUNCTION, r"(?:::\{+closure[^:]*|::<.*>)+$")
    panic = re.search(_RUST_PANIC, "\n".join(lines))
    return Trace(
        "rust", frames, "panic" if panic else None, (panic["old"] or panic["new"]) if panic else None
    )


def _go(lines: list[str]) -> Trace:
    frames = _with_function_above(lines, _GO_PLACE, _GO_FUNCTION, r"(?:\.(?:func|gowrap)?\d+|\[\.\.\.\])+$")
    panic = re.search(_GO_PANIC, "\n".join(lines))
    return Trace("go", frames, *(panic.groups() if panic else (None, None)))


def _jvm(lines: list[str]) -> Trace:
    frames = []
    sections = _sections(lines, r"Caused by: ")[::-1]
    for found in filter(None, (re.search(_JVM, line) for section in sections for line in section)):
        *package, owner = found["owner"].split(".")
        # A lambda is `lambda$total$0` in Java, `total$lambda$0` in Kotlin and `$anonfun$total$1` in Scala.
        names = [each for each in found["name"].split("$") if each not in ("", "lambda", "anonfun")]
        name = owner.rpartition("$")[2] if found["name"] == "<init>" else names[0] if names else None
        frames.append(_frame("/".join([*package, found["file"]]), found["line"], name))
    error = next(filter(None, (re.search(_THROWN, line) for section in sections for line in section)), None)
    return Trace("jvm", frames, *(error.groups() if error else (None, None)))


_READERS: dict[str, Callable[[list[str]], Trace]] = {
    "python": _python,
    "rust": _rust,
    "javascript typescript": _javascript,
    "go": _go,
    "jvm java kotlin scala": _jvm,
}
