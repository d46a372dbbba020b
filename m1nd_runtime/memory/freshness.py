"""Whether what a memory cites is still as it was. Judged against the files on every call, never stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from m1nd_runtime.memory.checkout import Checkout, Content
from m1nd_runtime.memory.places import Places, passage, places_of
from m1nd_runtime.memory.record import Anchor, Memory
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import clip

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot import Snapshot

UNCHANGED, MOVED, CHANGED, REMOVED, FILE_MISSING, UNRESOLVED = (
    "unchanged", "moved", "changed", "removed", "file_missing", "unresolved",
)  # fmt: skip
_DIFF_LINES = 12
_DIFF_LINE_CHARS = 160


@dataclass(frozen=True)
class Finding:
    cited: str
    status: str
    path: str | None = None
    """Where it is now, or was last."""
    symbol: str | None = None
    line: int | None = None
    reason: str | None = None
    diff: str | None = None

    @property
    def is_stale(self) -> bool:
        return self.status in (CHANGED, REMOVED, FILE_MISSING)

    @property
    def place(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        return f"{self.path}:{self.line}" if self.line else self.path or self.cited


@dataclass(frozen=True)
class Standing:
    findings: list[Finding] = field(default_factory=list)
    branch: str | None = None
    """Where the memory was made, if this checkout does not contain that commit."""

    @property
    def is_stale(self) -> bool:
        return any(finding.is_stale for finding in self.findings)

    @property
    def is_fresh(self) -> bool | None:
        """None when nothing has changed, but there is no evidence or some could not be checked."""
        if self.is_stale:
            return False
        return True if self.findings and all(each.status != UNRESOLVED for each in self.findings) else None

    @property
    def reason(self) -> str | None:
        return " ".join([each.reason or "" for each in self.findings if each.is_stale][:3]) or None


def judge(checkout: Checkout, memories: Iterable[Memory]) -> dict[str, Standing]:
    asked = list(memories)
    content = cache(checkout.content)
    findings: dict[Anchor, Finding] = {}
    doubtful: dict[Anchor, tuple[str, str]] = {}
    for memory in asked:
        for anchor in memory.evidence:
            path = None if anchor.problem else checkout.local(anchor.path)
            if path is None:
                reason = (
                    anchor.problem or f"{anchor.path} is outside the bound folder, so it was not checked."
                )
                findings[anchor] = Finding(anchor.cited, UNRESOLVED, reason=reason)
            elif (now := content(path)) and now.digest == anchor.file_digest:
                findings[anchor] = Finding(
                    anchor.cited, UNCHANGED, path, anchor.symbol or None, anchor.line or None
                )
            else:
                doubtful[anchor] = (path, memory.commit)

    def trace(snapshot: "Snapshot") -> dict[Anchor, Finding]:
        places = Places(checkout, snapshot)
        return {anchor: _Trace(places, anchor, *where).find() for anchor, where in doubtful.items()}

    # Only a file that changed is worth a sweep of the index.
    if doubtful:
        findings |= checkout.read_index(trace)
    lacking = checkout.lacking(memory.commit for memory in asked)
    return {
        memory.id: Standing(
            [findings[anchor] for anchor in memory.evidence],
            (memory.branch or memory.commit[:12]) if memory.commit in lacking else None,
        )
        for memory in asked
    }


@dataclass(frozen=True)
class _Trace:
    places: Places
    anchor: Anchor
    path: str
    commit: str

    def find(self) -> Finding:
        return self._symbol() if self.anchor.symbol else self._text()

    def _symbol(self) -> Finding:
        anchor, places = self.anchor, self.places
        nodes = places.namesakes(anchor.symbol, anchor.length)
        at_home = [node for node in nodes if (node.path, node.qualified) == (self.path, anchor.symbol)]
        nodes = at_home or [
            node for node in nodes if places.mark(node.path, node.qualified) not in anchor.rivals
        ]
        for node in nodes:
            if places.digest_of(node) == anchor.digest:
                return Finding(
                    anchor.cited, UNCHANGED if at_home else MOVED, node.path, node.qualified, node.line_start
                )
        nodes = [node for node in nodes if node.qualified == anchor.symbol]
        if at_home or len(nodes) == 1:
            node = nodes[0]
            reason = f"{anchor.symbol} has changed in {node.path}" + (
                "." if at_home else f", where it moved from {self.path}."
            )
            diff = self._diff(passage(places.lines_of(node)))
            return Finding(anchor.cited, CHANGED, node.path, anchor.symbol, node.line_start, reason, diff)
        if places.content(self.path) is None:
            return self._missing()
        reason = f"{anchor.symbol} is no longer in {self.path}: it was removed or renamed."
        return Finding(anchor.cited, REMOVED, self.path, anchor.symbol, None, reason, self._diff(""))

    def _text(self) -> Finding:
        anchor, places, path = self.anchor, self.places, self.path
        if places.content(path) is None:
            alike = places.lookalikes(path, anchor.file_digest, anchor.file_lines, anchor.sketch)
            path = next((each for each in alike if places.mark(each) not in anchor.rivals), path)
        content = places.content(path)
        if content is None:
            return self._missing()
        same = UNCHANGED if path == self.path else MOVED
        renamed = "." if path == self.path else f", and was renamed to {path}."
        if not anchor.line:
            if content.digest == anchor.digest:
                return Finding(anchor.cited, same, path)
            return Finding(
                anchor.cited,
                CHANGED,
                path,
                None,
                None,
                f"{self.path} has changed{renamed}",
                self._diff(passage(content.lines)),
            )
        if found := [first for first, _ in places_of(content, anchor.digest, anchor.length)]:
            return Finding(
                anchor.cited, same, path, None, min(found, key=lambda line: abs(line - anchor.line))
            )
        reason = f"The text at {self.path}:{anchor.line} has changed or gone{renamed}"
        return Finding(anchor.cited, CHANGED, path, None, None, reason, self._diff(self._most_like(content)))

    def _missing(self) -> Finding:
        reason = f"{self.path} is gone, or cannot be read."
        return Finding(self.anchor.cited, FILE_MISSING, self.path, self.anchor.symbol or None, None, reason)

    def _most_like(self, content: Content) -> str:
        from difflib import get_close_matches

        lines = [
            line for line in content.lines[max(0, self.anchor.line - 200) : self.anchor.line + 200] if line
        ]
        runs = [passage(lines[start : start + self.anchor.length])[:2000] for start in range(len(lines))]
        return next(iter(get_close_matches((self.anchor.excerpt or "")[:2000], runs, 1, 0.5)), "")

    def _diff(self, now: str) -> str | None:
        from difflib import unified_diff

        then = self.anchor.excerpt if self.anchor.excerpt is not None else self._committed()
        if then is None:
            return None
        changes = list(unified_diff(then.splitlines(), redact(now).splitlines(), n=0, lineterm=""))[2:]
        lines = [clip(line, _DIFF_LINE_CHARS) for line in changes if not line.startswith("@@")]
        more = [f"… {len(lines) - _DIFF_LINES} more lines"] if len(lines) > _DIFF_LINES else []
        return "\n".join([*lines[:_DIFF_LINES], *more]) or None

    def _committed(self) -> str | None:
        """What was too long to keep, if git has it."""
        anchor = self.anchor
        content = self.places.checkout.content_at(self.commit, anchor.path)
        if content is None or content.digest != anchor.file_digest or (anchor.line and not anchor.symbol):
            return None
        return redact(
            passage(content.lines[anchor.line - 1 :][: anchor.length] if anchor.line else content.lines)
        )
