"""Replacing the lines of definitions within a file's text."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import Definition, SymbolKind, symbol_of
from m1nd_runtime.languages.parsing import PlainTextFacts, parse
from m1nd_runtime.languages.syntax import parse_tree
from m1nd_runtime.workspace.text import split_lines

_LITERALS = ("string", "heredoc", "nowdoc", "text_block")
_STATEMENTS = ("expression_statement", "block", "module")


def with_symbols_replaced(snapshot: Snapshot, replacements: Sequence[tuple[Node, str]]) -> str:
    """Return the new text of the one file that holds the nodes. Unindented text gets its node's indent."""
    last_first = sorted(replacements, key=lambda each: -each[0].line_start)
    for (later, _), (earlier, _) in pairwise(last_first):
        if earlier.line_end >= later.line_start:
            raise InvalidInput(
                f"The edits of {earlier.label} and {later.label} overlap. Nothing was changed.",
                "Send one edit for both.",
            )
    file = snapshot.files[last_first[0][0].file_id]
    former = snapshot.text(file.path) or ""
    lines, siblings = former.split("\n"), snapshot.nodes_in(file.id)
    for node, text in last_first:
        _check_alone(node, siblings)
        first = lines[node.line_start - 1]
        indent = first[: len(first) - len(first.lstrip())]
        new = text.replace("\r\n", "\n").strip("\n")
        is_placed = new[:1].isspace() or not indent
        lines[node.line_start - 1 : node.line_end] = (
            split_lines(new) if is_placed else _indented(new, indent, file.language)
        )
    whole = "\n".join(lines)
    if file.language and file.language in languages():
        _check_namesakes([node for node, _ in last_first], file.language, former, whole)
    return whole


def _check_namesakes(nodes: list[Node], language: str, former: str, whole: str) -> None:
    """Overloads, or a getter and its setter, are one node. Text for one of them must not replace another."""
    definitions_in = cache(lambda text: parse(languages()[language], text).definitions)
    lines = former.split("\n")
    for node in nodes:
        spans = _spans(definitions_in(former), node) if node.kind == SymbolKind.FUNCTION else []
        inside = [span for span in spans if node.line_start <= span[0] <= node.line_end]
        # A prototype stays as it is, wherever it stands.
        apart = [
            each for each in spans if each not in inside and not lines[each[1] - 1].rstrip().endswith(";")
        ]
        if apart or (len(inside) > 1 and 0 < len(_spans(definitions_in(whole), node)) < len(spans)):
            places = ", ".join(str(start) for start, _ in spans[:10])
            together = "" if apart else f"Send all of lines {node.line_start} to {node.line_end}, or "
            raise InvalidInput(
                f"{node.label} is defined {len(spans)} times, at lines {places}. Nothing was changed.",
                f"{together}send the whole file.".capitalize(),
            )


def _spans(definitions: list[Definition], node: Node) -> list[tuple[int, int]]:
    return [
        (start, end)
        for scope, start, end, *_ in definitions
        if symbol_of(scope) == (node.kind, node.qualified)
    ]


def _check_alone(node: Node, siblings: list[Node]) -> None:
    for other in siblings:
        is_inside = other.qualified.startswith(f"{node.qualified}.") or other == node
        is_kin = is_inside or f"{node.qualified}.".startswith(f"{other.qualified}.")
        is_around = is_kin and other.line_start < node.line_start and node.line_end <= other.line_end
        overlaps = other.line_start <= node.line_end and node.line_start <= other.line_end
        if overlaps and not (other.is_file or is_around or is_inside):
            raise InvalidInput(
                f"{node.label} shares its lines with {other.label}. Nothing was changed.",
                "Send the whole file instead.",
            )


def _indented(text: str, indent: str, language: str | None) -> list[str]:
    kept = _rows_inside_literals(text, language) if language in languages() and language else set()
    return [
        line if row in kept or not line.strip() else indent + line
        for row, line in enumerate(split_lines(text))
    ]


def _rows_inside_literals(text: str, language: str) -> set[int]:
    """Return the rows inside string literals other than docstrings. Indenting them would change a value."""
    if isinstance(parse(languages()[language], text), PlainTextFacts):
        return set()
    rows: set[int] = set()
    pending = [parse_tree(language, text.encode())]
    while pending:
        node = pending.pop()
        if node.type == "concatenated_string" or not any(word in node.type for word in _LITERALS):
            pending += [each for each in node.children if each.start_point[0] < each.end_point[0]]
        elif node.parent and node.parent.type not in _STATEMENTS:
            rows.update(range(node.start_point[0] + 1, node.end_point[0] + 1))
    return rows
