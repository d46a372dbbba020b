"""The L1GHT format: Markdown with a header, and markers for claims and their evidence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.record import confidence_of
from m1nd_runtime.memory.times import parse_time

MARKERS = {"entity": "⍂", "state": "⍐", "event": "⍌", "blocker": "RED", "warning": "AMBER"}
_OPENING = r"\[[ \t\xa0]*+(?:⍂|⍐|⍌|⟁|𝔻|RED|AMBER)\s*+"
# A value stops at the next marker's start. Else each unclosed marker would be read to the end of its line.
_MARKER = re.compile(
    rf"(?<!\\){_OPENING}(\w++)\s*+:\s*+((?:\\.|\[[^\[\]\n]*+\]|(?!{_OPENING}\w++\s*+:)[^\]\\\n])*)\]"
)
_CLOSING_FENCE = re.compile(r"(?m)\n```[ \t]*$")
_FENCED = re.compile(r"(?ms)^```.*?\n```[ \t]*$")
_SPECIAL = re.compile(r"(?m)\\(?=[\\\[\]#`])|\[(?=\s*(?:⍂|⍐|⍌|⟁|𝔻|RED|AMBER))|^#|^`(?=``)")
_ESCAPED = re.compile(r"\\([\\\[\]#`])")
_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)|\A\s*(Protocol:.*?)(?:\n\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_LISTS = ("depends_on", "binds_to", "tests")
_MOST_OF_A_MARKER = 1_000


@dataclass(frozen=True)
class NoteClaim:
    label: str
    text: str = ""
    kind: str = "entity"
    confidence: float | None = None
    ambiguity: str = ""
    evidence: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    binds_to: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    section: str = ""


@dataclass(frozen=True)
class Note:
    label: str
    claims: list[NoteClaim]
    state: str = "authored"
    author: str = ""
    created_at: int = 0
    namespace: str = ""
    header: dict[str, str] = field(default_factory=dict)
    """The header's further lines, such as `Color` and the items of `Depends on`, are kept as they were."""


def is_light(text: str) -> bool:
    return (
        "protocol: l1ght/" in one_line(text[:4_000]).lower()
        or len({marker[1] for marker in _MARKER.finditer(text)}) > 1
    )


def one_line(text: str) -> str:
    return " ".join(text.split())


def render(note: Note) -> str:
    header = {
        "Protocol": "L1GHT/1.0",
        "Node": note.label,
        "State": note.state,
        "Created": str(note.created_at or ""),
    }
    header |= {"Source-Agent": one_line(note.author), "Namespace": one_line(note.namespace), **note.header}
    lines = [f"{name}:{'' if value[0] == chr(10) else ' '}{value}" for name, value in header.items() if value]
    blocks = ["\n".join(["---", *lines, "---"]), f"# {_escaped(note.label)}"]
    section = ""
    for claim in note.claims:
        if claim.section != section:
            section = claim.section
            blocks.append(f"## {_escaped(section or note.label)}")
        markers = [(MARKERS[claim.kind], claim.kind, claim.label)]
        markers += [("𝔻", "confidence", str(claim.confidence))] * (claim.confidence is not None)
        markers += [("𝔻", "ambiguity", claim.ambiguity)] * bool(claim.ambiguity)
        markers += [("𝔻", "evidence", each) for each in claim.evidence]
        markers += [("⟁", name, each) for name in _LISTS for each in getattr(claim, name)]
        if claim.text not in ("", claim.label):
            blocks.append(
                "".join(
                    piece if is_code else _SPECIAL.sub(r"\\\g<0>", piece)
                    for piece, is_code in _pieces(claim.text)
                )
            )
        blocks.append("\n".join(f"[{glyph} {name}: {_escaped(value)}]" for glyph, name, value in markers))
    return "\n\n".join(blocks) + "\n"


def _escaped(value: str) -> str:
    return re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(value))


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Fenced code is taken as it is, in both directions."""
    end = 0
    # Past the last closing fence, each opening one would be read to the end of the text.
    last = max((each.end() for each in _CLOSING_FENCE.finditer(text)), default=0)
    for fenced in _FENCED.finditer(text, 0, last):
        yield text[end : fenced.start()], False
        yield fenced[0], True
        end = fenced.end()
    yield text[end:], False


def parse(text: str, fallback_label: str) -> Note:
    """All of the prose ends up in some claim. Raises InvalidInput with the line of a bad value."""
    start = _HEADER.match(text)
    header = _header_of(start[1] or start[2] or "") if start else {}
    known = {
        name.lower(): header.pop(name)
        for name in list(header)
        if name.lower() in ("protocol", "node", "state", "created", "source-agent", "namespace")
    }
    known = {name: one_line(value) for name, value in known.items()}
    body = _Body(known.get("node", ""))
    number = start[0].count("\n") + 1 if start else 1
    for piece, is_code in _pieces(text[start.end() if start else 0 :]):
        for offset, line in enumerate([piece] if is_code else piece.split("\n")):
            try:
                body.take(line, is_code=is_code, continues=offset == 0)
            except InvalidInput as error:
                raise InvalidInput(f"line {number + offset}: {error.cause}", error.way_out) from None
        number += piece.count("\n")
    body.label = body.label or fallback_label
    body.close_section()
    created = known.get("created") or "0"
    created_at = int(created) if re.fullmatch(r"0|-\d{1,13}", created) else parse_time(created)
    state = known.get("state", "").lower() or "authored"
    return Note(
        label=body.label,
        claims=body.claims,
        state=state,
        author=known.get("source-agent", ""),
        created_at=created_at,
        namespace=known.get("namespace", ""),
        header=header,
    )


def _header_of(text: str) -> dict[str, str]:
    header: dict[str, list[str]] = {}
    for line in text.split("\n"):
        name, colon, value = line.partition(":")
        # A header that lacks its first fence may still have its second, which is no list item.
        if line.lstrip().startswith("-") and line.strip() != "---" and header:
            header[next(reversed(header))].append(line.strip())
        elif colon:
            header[name.strip()] = [value.strip()]
    return {name: "\n".join(lines) for name, lines in header.items()}


class _Body:
    def __init__(self, label: str) -> None:
        self.label = label
        self.claims: list[NoteClaim] = []
        self._section = ""
        self._prose: list[str] = []
        self._first_of_section = 0

    def take(self, line: str, *, is_code: bool, continues: bool) -> None:
        if not is_code and (heading := _HEADING.fullmatch(line)) and not _MARKER.search(line):
            self.close_section()
            title = one_line(_ESCAPED.sub(r"\1", heading[2]))
            self.label = self.label or (title if heading[1] == "#" else "")
            self._section = "" if title == self.label else title
            return
        markers = (
            []
            if is_code
            else [(each[1].lower(), _ESCAPED.sub(r"\1", each[2].strip())) for each in _MARKER.finditer(line)]
        )
        if markers:
            # A claim's marker within a sentence stands for its label.
            is_prose = bool(_MARKER.sub("", line).strip(" \t-*"))
            line = (
                _MARKER.sub(lambda each: each[2] if each[1].lower() in MARKERS else "", line)
                if is_prose
                else ""
            )
        had_claim = bool(markers) and not self._prose and self._has_claim()
        has_own_claim = any(each in MARKERS for each, _ in markers)
        if self._prose or line.strip():
            self._prose += ["" if continues else "\n", line if is_code else _ESCAPED.sub(r"\1", line)]
        for position, (name, value) in enumerate(markers):
            self._mark(name, value, is_new=not had_claim and position == 0 and not has_own_claim)

    def _has_claim(self) -> bool:
        return len(self.claims) > self._first_of_section

    def _mark(self, name: str, value: str, *, is_new: bool) -> None:
        if name in MARKERS:
            self._open(value, name)
            return
        if is_new or not self._has_claim():
            self._open("", "entity")
        claim = self.claims[-1]
        if name == "confidence":
            claim = replace(claim, confidence=confidence_of(value))
        elif name == "ambiguity":
            claim = replace(claim, ambiguity=value)
        elif name == "evidence" or name in _LISTS:
            if len(getattr(claim, name)) == _MOST_OF_A_MARKER:
                raise InvalidInput(
                    f"the claim has more than {_MOST_OF_A_MARKER} `{name}` markers.", "Split it into several."
                )
            longer: dict[str, Any] = {name: (*getattr(claim, name), value)}
            claim = replace(claim, **longer)
        else:
            raise InvalidInput(
                f"{name!r} is not a marker.",
                f"The markers are {', '.join((*MARKERS, 'confidence', 'ambiguity', 'evidence', *_LISTS))}.",
            )
        self.claims[-1] = claim

    def _open(self, label: str, kind: str) -> None:
        label = one_line(label) or self._section or self.label or "note"
        self.claims.append(
            NoteClaim(label, "".join(self._prose).strip() or label, kind, section=self._section)
        )
        self._prose = []

    def close_section(self) -> None:
        if rest := "".join(self._prose).strip():
            if self._has_claim():
                last = self.claims[-1]
                self.claims[-1] = replace(
                    last, text=rest if last.text == last.label else f"{last.text}\n\n{rest}"
                )
            else:
                self._open("", "entity")
        self._prose, self._first_of_section = [], len(self.claims)
