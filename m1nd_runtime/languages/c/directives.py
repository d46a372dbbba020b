"""Reads includes and macros, straight from the text."""

import re
from collections.abc import Iterator

from m1nd_runtime.languages.base.lexical import LexicalReader
from m1nd_runtime.languages.c.imports import DECLARED, INCLUDED, INCLUDES
from m1nd_runtime.languages.c.preprocessor import only_code, preprocess
from m1nd_runtime.languages.facts import (
    MODULE,
    RESULT,
    UNKNOWN,
    Binding,
    BindingForm,
    Definition,
    Expression,
    Relation,
    SymbolKind,
    Use,
    fit,
)

_INCLUDE = re.compile(rb'#\s*\w+\s*(["<][^">\n]+)')
_DEFINE = re.compile(rb"#\s*define\s+([A-Za-z_]\w*)(\([^)]*\))?(.*)", re.DOTALL)
_NAME = re.compile(rb"(?:(\.|->|##?)\s*)?\b([A-Za-z_]\w*(?:::\w+)*)\s*(##|\()?")
_WORD = re.compile(rb"\w+")
_KEYWORDS = frozenset(
    b"""auto bool break case catch char class const const_cast continue decltype default defined delete do
    double else enum extern false float for goto if inline int long namespace new nullptr NULL operator
    private public reinterpret_cast return short signed sizeof static static_cast struct switch template this
    throw true try typedef typename typeof union unsigned using virtual void volatile while __VA_ARGS__
    __attribute__ __FILE__ __LINE__""".split()
)
_SIGNATURE_CHARS = 160


class Directives(LexicalReader):
    FAMILY = "c"

    def finish(self) -> None:
        super().finish()
        source, line, counted = self.source, 1, 0
        self.scope = ""
        self.open_namespace("")
        self._read_blanked_macros()
        for verb, start, end in preprocess(source).directives:
            line, counted = line + source.count(b"\n", counted, start), start
            if verb in (b"include", b"include_next", b"import") and (
                named := _INCLUDE.match(source, start, end)
            ):
                self._include(named[1].decode(errors="replace").replace("\\", "/"), line)
            elif verb == b"define":
                self._define(start, end, line)

    def _read_blanked_macros(self) -> None:
        """A blanked macro's arguments may be locals or anything else, so only the calls in them are
        followed."""
        source, line, counted = self.source, 1, 0
        # The compiler's own, such as `__attribute__((format(...)))`, call nothing.
        macros = [each for each in preprocess(source).macros if not source.startswith(b"__", each[0])]
        owners: dict[int, str] = {}
        for each in self.facts.definitions if macros else ():
            owners |= dict.fromkeys(range(each.line_start, each.line_end + 1), each.scope)
        for start, end in macros:
            line, counted = line + source.count(b"\n", counted, start), start
            scope = owners.get(line, "")
            for relation, names, at in _names_in(only_code(source[start:end]), line, frozenset()):
                is_sure = relation == Relation.CALLS or names[0].isupper()
                self.facts.uses.append(
                    Use(relation, names if is_sure else (UNKNOWN, names[-1]), scope, scope, at)
                )

    def announce(self, name: str) -> None:
        self.mark(DECLARED, name)

    def _include(self, specifier: str, line: int) -> None:
        self.bind("", INCLUDES, Binding(BindingForm.ALIAS, (specifier,), ""))
        self.mark(INCLUDED, INCLUDES + specifier[1:].rpartition("/")[2])
        self.facts.uses.append(Use(Relation.IMPORTS.value, (MODULE, specifier), "", "", line))

    def _define(self, start: int, end: int, line: int) -> None:
        text = self.source[start:end].rstrip()
        parts = _DEFINE.match(only_code(text))
        # One with nothing to it is a switch, such as a header's guard.
        if parts is None or not (parts[2] or text[parts.end(1) :].strip()[:2] not in (b"", b"/*", b"//")):
            return
        name, kind = parts[1].decode(), SymbolKind.FUNCTION if parts[2] else SymbolKind.VARIABLE
        scope = self.new_scope(kind.value, name)
        head = text[: parts.end(2)] if parts[2] else text.partition(b"\n")[0].rstrip(b"\\\r")
        signature = " ".join(head[: 4 * _SIGNATURE_CHARS].decode(errors="ignore").split())[:_SIGNATURE_CHARS]
        self.facts.definitions.append(
            Definition(scope, line, line + text.count(b"\n"), signature, self.comment_before(start))
        )
        self.publish(name, Binding(BindingForm.DEFINITION, fit(0, None) if parts[2] else (), scope))
        hidden = frozenset({*_WORD.findall(parts[2] or b""), parts[1]})
        for relation, names, at in _names_in(parts[3], line + text.count(b"\n", 0, parts.start(3)), hidden):
            self.facts.uses.append(Use(relation, names, "", scope, at))
            if parts[3].strip() == "::".join(names).encode():
                self.bind(scope, RESULT, Binding(BindingForm.ALIAS, names, ""))


def _names_in(code: bytes, line: int, hidden: frozenset[bytes]) -> Iterator[tuple[str, Expression, int]]:
    """The uses in tokens that are not parsed, each with its relation and its line."""
    counted = 0
    for found in _NAME.finditer(code):
        before, spelled, after = found.groups()
        if spelled in _KEYWORDS or spelled in hidden or after == b"##" or (before or b"").startswith(b"#"):
            continue
        line, counted = line + code.count(b"\n", counted, found.start(2)), found.start(2)
        names = tuple(spelled.decode().split("::"))
        relation = Relation.CALLS if after else Relation.REFERENCES
        yield relation.value, (UNKNOWN, names[-1]) if before else names, line
