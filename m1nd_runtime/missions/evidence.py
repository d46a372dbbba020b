"""Judging what is offered as evidence. Kinds are matched whole, and every cited file and line must exist."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.missions.model import Artifact, Evidence, EvidenceClass, MissionEvent
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.text import decode_masked, read_bytes, split_lines

READS = frozenset({"file_read", "read_file", "view"})
_TESTS = frozenset({"test_run", "run_test"})
_RUNS = _TESTS | {"compiler", "runtime_probe", "rg", "grep"}
_SWEEPS = frozenset(
    f"{each}_sweep" for each in "coverage boundary edge_case negative_space public_contract followup".split()
)
_GRAPH = frozenset(
    "activate audit focus graph graph_query impact north orient predict seek trace why file".split()
)

_KIND_KEYS = ("event", "type", "tool", "move_type")
_LOCATION_KEYS = ("path", "file", "file_path", "paths", "files", "target")
_LINE_KEYS = ("line", "line_start", "line_number", "lines")
_AT_LINES = re.compile(
    r"(?P<path>.+?)(?::|#L)(?P<first>-?\d{1,12})(?:-L?(?P<last>\d{1,12})|:\d+)?", re.DOTALL
)
_SOURCE_FILE = re.compile(
    r"[^\s:]+\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|c|cc|cpp|h|swift|scala)(?::\S+)?"
)
_NOT_WHAT = frozenset({*_KIND_KEYS, "outcome", "agent_confidence"})
_UNSPECIFIED = Evidence(EvidenceClass.OTHER, problem="it does not say what was read or run")
_MOST_FILES = 50


class _Missing(Exception):
    pass


def kind_of(body: Mapping[str, object]) -> tuple[str, str]:
    """Give an event's kind, and what follows it in the form `file_read:path:line`."""
    named = next((value for key in _KIND_KEYS if isinstance(value := body.get(key), str)), "")
    kind, _, rest = named.partition(":")
    return clip(re.sub(r"[- ]", "_", kind.strip().lower()), 80), rest.strip()


class EvidenceChecker:
    def __init__(self, workspace: Workspace, find_test: Callable[[str], str | None]) -> None:
        """`find_test` gives the `path:line` of the one definition with a name, if there is one."""
        self._workspace = workspace
        self._find_test = find_test
        self._files: dict[str, bytes | None] = {}

    def event(self, body: Mapping[str, object]) -> Evidence:
        kind, rest = kind_of(body)
        payload = body.get("payload")
        locations = [rest] if rest else []
        for holder in (body, payload if isinstance(payload, Mapping) else {}):
            locations += _locations_in(holder)
        if isinstance(payload, str) and not locations and (kind not in READS or self._is_location(payload)):
            locations.append(payload)
        # A read must name its file. A run may say what it was under any key.
        is_told = locations or (kind in _RUNS and any(body[key] for key in body.keys() - _NOT_WHAT))
        return _UNSPECIFIED if kind in READS | _RUNS and not is_told else self._judge(kind, locations)

    def reference(self, reference: str, events: Iterable[MissionEvent]) -> Evidence:
        reference = reference.strip()
        if (name := reference.removeprefix("event:")).startswith("evt_"):
            event = next((each for each in events if each.id == name), None)
            if event is None:
                return Evidence(EvidenceClass.OTHER, problem="this mission has no such event")
            if changed := self.changes(event.evidence.artifacts):
                return Evidence(
                    EvidenceClass.OTHER, problem=f"{next(iter(changed))} has changed since that event"
                )
            return event.evidence
        kind, rest = kind_of({"event": reference})
        if kind in _SWEEPS:
            return Evidence(
                EvidenceClass.OTHER, problem="a sweep counts as a recorded event; cite its evt_ id"
            )
        if not rest and kind in READS | _RUNS:
            return _UNSPECIFIED
        found = self._judge(kind, [rest])
        if found.evidence_class is EvidenceClass.OTHER and not found.problem:
            return replace(
                found, problem="it is no direct evidence; cite file_read:PATH:LINE or test_run:NAME"
            )
        return found

    def changes(self, artifacts: Iterable[Artifact]) -> dict[str, str]:
        """Give the files that are no longer as they were cited, each with the reason."""
        found = {}
        for each in artifacts:
            if (data := self._read(each.path)) is None:
                found[each.path] = "evidence_file_missing"
            elif hashlib.sha256(data).hexdigest() != each.sha256:
                found[each.path] = "evidence_changed"
        return found

    def _judge(self, kind: str, locations: list[str]) -> Evidence:
        if kind not in READS | _RUNS | _SWEEPS:
            return Evidence(EvidenceClass.GRAPH if kind in _GRAPH else EvidenceClass.OTHER)
        if len(locations) > _MOST_FILES:
            return Evidence(EvidenceClass.OTHER, problem=f"it names over {_MOST_FILES} files; split it")
        if kind not in READS:
            locations = [cited for location in locations for cited in self._files_named(kind, location)]
        try:
            artifacts = tuple(dict.fromkeys(self._artifact(location) for location in locations))
        except _Missing as missing:
            return Evidence(EvidenceClass.OTHER, problem=str(missing))
        return Evidence(EvidenceClass.SWEEP if kind in _SWEEPS else EvidenceClass.DIRECT, artifacts)

    def _files_named(self, kind: str, text: str) -> Iterator[str]:
        """Find the files in a command or a test's name."""
        if self._read(_split(text)[0]) is not None:
            yield text
            return
        words = [word.strip("\"'`,;()") for word in text.split()[:_MOST_FILES]]
        for word in words:
            is_cited = kind in _TESTS or len(words) == 1 or _AT_LINES.fullmatch(word)
            if is_cited and _SOURCE_FILE.fullmatch(word) and "*" not in word:
                yield word
            elif kind in _TESTS and len(words) == 1 and (location := self._find_test(word)):
                yield location

    def _is_location(self, text: str) -> bool:
        return len(text.split()) == 1 or self._read(_split(text)[0]) is not None

    def _artifact(self, location: str) -> Artifact:
        path, lines, name = (location, (), "") if self._read(location) is not None else _split(location)
        data = self._read(path)
        if data is None:
            raise _Missing(f"there is no readable file {clip(path, 150)} in {self._workspace.root}")
        text = decode_masked(self._workspace.relative(path), data)
        content = text.content if text else ""
        count = len(split_lines(content))
        if wrong := [line for line in lines if not 1 <= line <= count]:
            raise _Missing(f"{clip(path, 150)} has no line {wrong[0]}; it has {count}")
        if name and not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", content):
            raise _Missing(f"{clip(path, 150)} does not hold {clip(name, 80)}")
        return Artifact(
            self._workspace.relative(path), hashlib.sha256(data).hexdigest(), lines[0] if lines else None
        )

    def _read(self, path: str) -> bytes | None:
        if path not in self._files:
            try:
                location = os.path.join(self._workspace.root, self._workspace.relative(path))
                self._files[path] = read_bytes(location, MAX_READ_BYTES)
            except (OSError, M1ndError):
                self._files[path] = None
        return self._files[path]


def _split(location: str) -> tuple[str, tuple[int, ...], str]:
    """Give the path, and the lines of `path:10-12` or the last name of `path::Class::test[case]`."""
    path, is_named, names = location.strip().removeprefix("file::").partition("::")
    if is_named:
        return path, (), re.split(r"::|\.", names.partition("[")[0])[-1]
    if parts := _AT_LINES.fullmatch(path):
        return parts["path"], tuple(int(line) for line in (parts["first"], parts["last"]) if line), ""
    return path, (), ""


def _locations_in(holder: Mapping[str, object]) -> Iterator[str]:
    lines = next((holder[key] for key in _LINE_KEYS if holder.get(key) is not None), None)
    numbers = (
        re.findall(r"(?<!\d)-?\d{1,12}", f"{lines} {holder.get('line_end')}") if lines is not None else []
    )
    suffix = f":{min(map(int, numbers))}-{max(0, *map(int, numbers))}" if numbers else ""
    named = next((holder[key] for key in _LOCATION_KEYS if holder.get(key)), None)
    if isinstance(named, str):
        yield named if _AT_LINES.fullmatch(named) else named + suffix
    elif isinstance(named, list):
        yield from map(str, named)
    elif isinstance(ran := holder.get("test") or holder.get("command"), str):
        yield ran
