"""Whether what a memory cites is still as it was. Judged against the files on every call, never stored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from m1nd_runtime.memory.anchors.locating import (
    CodeLocator,
    edited_span,
    indent_of,
    last_line,
    passage,
    spans_with_digest,
)
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.masking import holds_credentials
from m1nd_runtime.memory.record import Anchor, Memory
from m1nd_runtime.redaction import redact
from m1nd_runtime.wire import clip

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot import Node
    from m1nd_runtime.memory.anchors.reformatting import OriginalEvidence

T = TypeVar("T")

UNCHANGED, MOVED, CHANGED, REMOVED, FILE_MISSING, UNRESOLVED = (
    "unchanged", "moved", "changed", "removed", "file_missing", "unresolved",
)  # fmt: skip
_DIFF_LINES = 12
_DIFF_LINE_CHARS = 160
_MOST_COMPARISONS_KEPT = 20_000


@dataclass(frozen=True)
class AnchorCheck:
    cited: str
    status: str
    path: str | None = None
    """The file where the evidence is now, or was last."""
    symbol: str | None = None
    line: int | None = None
    reason: str | None = None
    diff: str | None = None
    is_lost: bool | None = None
    """It is set when the cited lines have changed so much that they cannot be found."""

    @property
    def is_stale(self) -> bool:
        return self.status in (CHANGED, REMOVED, FILE_MISSING)

    @property
    def place(self) -> str:
        if self.symbol:
            return f"{self.path}::{self.symbol}"
        return f"{self.path}:{self.line}" if self.line else self.path or self.cited


@dataclass(frozen=True)
class EvidenceStatus:
    findings: list[AnchorCheck] = field(default_factory=list)
    branch: str | None = None
    """The branch on which the memory was made, if this checkout does not contain that commit."""

    @property
    def is_stale(self) -> bool:
        return any(finding.is_stale for finding in self.findings)

    @property
    def is_fresh(self) -> bool | None:
        """It is None when nothing has changed, but there is no evidence or some could not be checked."""
        if self.is_stale:
            return False
        return True if self.findings and all(each.status != UNRESOLVED for each in self.findings) else None

    @property
    def reason(self) -> str | None:
        return " ".join([each.reason or "" for each in self.findings if each.is_stale][:3]) or None


def check_freshness(
    tree: WorkingTree, memories: Iterable[Memory], *, whole_diffs: bool = False
) -> dict[str, EvidenceStatus]:
    asked = list(memories)
    content = cache(tree.content)
    findings: dict[Anchor, AnchorCheck] = {}
    doubtful: dict[Anchor, tuple[str, str]] = {}
    for memory in asked:
        for anchor in memory.evidence:
            path = None if anchor.problem else tree.local(anchor.path)
            if path is None:
                reason = (
                    anchor.problem or f"{anchor.path} is outside the bound folder, so it was not checked."
                )
                findings[anchor] = AnchorCheck(anchor.cited, UNRESOLVED, reason=reason)
            elif (now := content(path)) and now.digest == anchor.file_digest:
                findings[anchor] = AnchorCheck(
                    anchor.cited, UNCHANGED, path, anchor.symbol or None, anchor.line or None
                )
            else:
                doubtful[anchor] = (path, memory.commit)
    # Only a file that changed is worth a sweep of the index.
    if doubtful:
        locator = CodeLocator(tree, tree.snapshot)
        for anchor, where in doubtful.items():
            findings[anchor] = AnchorSearch(locator, anchor, *where, whole_diffs).find()
    lacking = tree.history.missing_commits(memory.commit for memory in asked)
    return {
        memory.id: EvidenceStatus(
            [findings[anchor] for anchor in memory.evidence],
            (memory.branch or memory.commit[:12]) if memory.commit in lacking else None,
        )
        for memory in asked
    }


@dataclass
class AnchorSearch:
    """Follows one anchor into a file that has changed."""

    locator: CodeLocator
    anchor: Anchor
    path: str
    commit: str
    whole_diff: bool = False
    node: "Node | None" = None
    """The symbol as it is now, once it has been found."""
    span: tuple[int, int] | None = None
    """The first and last of the cited lines, once they have been found."""

    def find(self) -> AnchorCheck:
        return self._symbol() if self.anchor.symbol else self._text()

    @cached_property
    def _original(self) -> "OriginalEvidence":
        from m1nd_runtime.memory.anchors.reformatting import OriginalEvidence

        return OriginalEvidence(self.locator.tree, self.anchor, self.commit)

    def _by_tokens(self, path: str, line: int, compare: Callable[[list[str]], T]) -> T | None:
        """Parsing is slow and a server asks on every call, so the answer is kept until the file changes."""
        content, comparisons = self.locator.content(path), self.locator.tree.token_comparisons
        if content is None:
            return None
        key = (self.anchor, path, line, content.digest, len(content.lines))
        if key not in comparisons:
            if len(comparisons) >= _MOST_COMPARISONS_KEPT:
                comparisons.clear()
            comparisons[key] = compare(content.lines)
        return cast(T, comparisons[key])

    def _is_reformatted(self, node: "Node") -> bool:
        return bool(
            self._by_tokens(node.path, node.line_start, lambda now: self._original.is_symbol(node, now))
        )

    def _symbol(self) -> AnchorCheck:
        anchor, locator = self.anchor, self.locator
        nodes = locator.move_candidates(anchor.symbol, anchor.length)
        at_home = [node for node in nodes if (node.path, node.qualified) == (self.path, anchor.symbol)]
        nodes = at_home or [
            node for node in nodes if locator.location_hash(node.path, node.qualified) not in anchor.rivals
        ]
        same_text = [node for node in nodes if locator.digest_of(node) == anchor.digest]
        nodes = [node for node in nodes if node.qualified == anchor.symbol]
        if node := next(iter(same_text or filter(self._is_reformatted, nodes)), None):
            self.node = node
            return AnchorCheck(
                anchor.cited, UNCHANGED if at_home else MOVED, node.path, node.qualified, node.line_start
            )
        if at_home or len(nodes) == 1:
            # Overloads share a name.
            cited = {line.strip() for line in (anchor.excerpt or "").splitlines()}
            self.node = node = max(
                nodes, key=lambda node: len(cited & set(map(str.strip, locator.lines_of(node))))
            )
            reason = f"{anchor.symbol} has changed in {node.path}" + (
                "." if at_home else f", where it moved from {self.path}."
            )
            diff = self._diff(node.path, passage(locator.lines_of(node)))
            return AnchorCheck(
                cited=anchor.cited,
                status=CHANGED,
                path=node.path,
                symbol=anchor.symbol,
                line=node.line_start,
                reason=reason,
                diff=diff,
            )
        if locator.content(self.path) is None:
            return self._missing()
        reason = f"{anchor.symbol} is no longer in {self.path}: it was removed or renamed."
        return AnchorCheck(
            cited=anchor.cited,
            status=REMOVED,
            path=self.path,
            symbol=anchor.symbol,
            line=None,
            reason=reason,
            diff=self._diff(self.path, ""),
        )

    def _text(self) -> AnchorCheck:
        anchor, locator, path = self.anchor, self.locator, self.path
        if locator.content(path) is None:
            renamed_to = locator.rename_candidates(path, anchor.file_digest, anchor.file_lines, anchor.sketch)
            path = next(
                (each for each in renamed_to if locator.location_hash(each) not in anchor.rivals), path
            )
        content = locator.content(path)
        if content is None:
            return self._missing()
        same = UNCHANGED if path == self.path else MOVED
        renamed = "." if path == self.path else f", and was renamed to {path}."
        if not anchor.line:
            if content.digest == anchor.digest or self._by_tokens(
                path, 0, lambda now: self._original.is_file(path, now)
            ):
                return AnchorCheck(anchor.cited, same, path)
            reason = f"{self.path} has changed{renamed}"
            return AnchorCheck(
                cited=anchor.cited,
                status=CHANGED,
                path=path,
                symbol=None,
                line=None,
                reason=reason,
                diff=self._diff(path, passage(content.lines)),
            )
        found = spans_with_digest(content, anchor.digest, anchor.length)
        self.span = min(found, key=lambda span: abs(span[0] - anchor.line), default=None)
        if self.span and not self._is_indented_otherwise(
            path, content.lines[self.span[0] - 1 : self.span[1]]
        ):
            return AnchorCheck(anchor.cited, same, path, None, self.span[0])
        if span := self._by_tokens(path, 0, lambda now: self._original.place_in(path, now)):
            self.span = span
            return AnchorCheck(anchor.cited, same, path, None, span[0])
        self.span = self.span or edited_span(anchor, self._cited_text, content.lines)
        now = passage(content.lines[self.span[0] - 1 : self.span[1]]) if self.span else ""
        line = self.span[0] if self.span else None
        reason = f"The text at {self.path}:{anchor.line} has changed or gone{renamed}"
        return AnchorCheck(
            cited=anchor.cited,
            status=CHANGED,
            path=path,
            symbol=None,
            line=line,
            reason=reason,
            diff=self._diff(path, now),
            is_lost=None if line else True,
        )

    def _is_indented_otherwise(self, path: str, lines: list[str]) -> bool:
        """The digest of lines leaves out their indentation, which in these files has a meaning."""
        then = self.anchor.excerpt
        if then is None or not path.endswith((".py", ".pyi", ".yaml", ".yml")):
            return False
        was, now = (list(map(indent_of, each.splitlines())) for each in (then, passage(lines)))
        return len(was) == len(now) and was != now

    def _missing(self) -> AnchorCheck:
        reason = f"{self.path} is gone, or cannot be read."
        return AnchorCheck(
            self.anchor.cited, FILE_MISSING, self.path, self.anchor.symbol or None, None, reason
        )

    def _diff(self, path: str, now: str) -> str | None:
        from difflib import unified_diff

        content = self.locator.content(path)
        # An older anchor may quote a credential file, and an ordinary file may have become one.
        if self._cited_text is None or any(
            holds_credentials(path, lines)
            for lines in (self._cited_text.splitlines(), content.lines if content else [])
        ):
            return None
        changes = list(
            unified_diff(self._cited_text.splitlines(), redact(now).splitlines(), n=0, lineterm="")
        )[2:]
        lines = [line for line in changes if not line.startswith("@@")]
        if not self.whole_diff:
            more = [f"… {len(lines) - _DIFF_LINES} more lines"] if len(lines) > _DIFF_LINES else []
            lines = [*(clip(line, _DIFF_LINE_CHARS) for line in lines[:_DIFF_LINES]), *more]
        return "\n".join(lines) or None

    @cached_property
    def _cited_text(self) -> str | None:
        """The text as it was cited is the excerpt, or comes from git if it was too long to keep."""
        anchor = self.anchor
        if anchor.excerpt is not None or (content := self._original.content) is None:
            return anchor.excerpt
        lines = content.lines
        if holds_credentials(self.path, lines):
            return None
        if anchor.line:
            lines = lines[anchor.line - 1 : last_line(anchor, lines, anchor.line)]
        return redact(passage(lines))
