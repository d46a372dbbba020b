"""The names that a document's code blocks use. Its blocks are read as one program, in no one language."""

import re
from collections.abc import Iterator

from m1nd_runtime.documents.outline import DOTTED, Reference, ReferenceStyle

_PROMPT = re.compile(r"(?m)^[^\S\n]*(?:>>>|\.\.\.)(?: |$)")
_NOT_CODE = re.compile(r""""[^"\n]*"|'[^'\n]*'|(?<!\S)(?:#|//).*""")
_FROM = re.compile(rf"(?m)^[ \t]*from ({DOTTED}) import (?:\(([^()]{{1,2000}})\)|(.+))")
_BRACED = re.compile(r"""\bimport (?:type )?\{([^{}]{1,2000})\} from ['"]([^'"\n]+)['"]""")
_IMPORT = re.compile(rf"(?m)^[ \t]*import ({DOTTED})(?: as (\w+))?;?[ \t]*$")
_IMPORTED = re.compile(r"(?<![\w$])(?:type )?([\w$]+)(?: as ([\w$]+))?")
_DEFINED = re.compile(r"\b(?:def|class|function|func|fn|fun|struct|enum) +([\w$]++)(?!<)")
"""An example that spells out a type or a generic function under the project's own name restates it."""
_TYPE_NAME = re.compile(r"(?:[A-Z]+[a-z\d]+){2,}")
_ASSIGNED = re.compile(rf"(?m)(?:^[ \t]*|\b(?:const|let|var|val) )(\w+) :?= (?:new |await )?({DOTTED})?(\()?")
_MANAGED = re.compile(rf"\bwith ({DOTTED})\(.{{0,200}}\) as (\w+)")
_BASES = re.compile(r"\bclass \w+(.*)")
_QUOTED = re.compile(r"""['"]((?:[a-z_]\w*\.){2,}\w+)['"]""")
_USE = re.compile(rf"(?<![\w$])(\.?{DOTTED})(\(|<(?=[A-Z]))?")
_MARKED_CALL = re.compile(rf"`({DOTTED}\(\))`")
_LONGEST_LINE = 500


def references_in(
    examples: list[tuple[int, str]], name_filter: re.Pattern[str] | None = None
) -> Iterator[Reference]:
    """Yield the references. Those that do not match `name_filter` may be left out."""
    numbers = [number for number, _ in examples]
    text = _PROMPT.sub("", "\n".join([line[:_LONGEST_LINE] for _, line in examples]))
    imported: dict[str, str] = {}
    row = position = 0
    for start, local, name in sorted(_imports(text)):
        row, position = row + text.count("\n", position, start), start
        imported[local] = name
        yield Reference(name, numbers[row], ReferenceStyle.IMPORT)
    for number, line in examples:
        if "." in line and (name_filter is None or name_filter.search(line)):
            yield from (
                Reference(name, number, ReferenceStyle.EXAMPLE)
                for name in _QUOTED.findall(line[:_LONGEST_LINE])
            )
    code = _NOT_CODE.sub(lambda found: _calls_named_in(found[0]), text).replace("...", " ")
    own = set(_DEFINED.findall(code)) - imported.keys()
    if name_filter and (
        aliases := [local for local, name in imported.items() if _is_alias(local, name, name_filter)]
    ):
        name_filter = re.compile("|".join([name_filter.pattern, *map(re.escape, aliases)]))
    variable_types: dict[str, str] = {}
    for number, line in zip(numbers, code.split("\n"), strict=False):
        if not line or line.lstrip().startswith(("from ", "import ")):
            continue
        if name_filter is None or name_filter.search(line):
            yield from _uses(number, line, imported, variable_types, own)
        if "(" in line and ("= " in line or "with " in line):
            made = [(name, maker) for name, maker, call in _ASSIGNED.findall(line) if call]
            for name, maker in made + [pair[::-1] for pair in _MANAGED.findall(line)]:
                root, dot, rest = maker.partition(".")
                variable_types.pop(name, None)
                if maker.rpartition(".")[2][:1].isupper() and root not in own:
                    variable_types[name] = f"{imported.get(root, root)}{dot}{rest}"


def _is_alias(local: str, name: str, name_filter: re.Pattern[str]) -> bool:
    return not name.endswith(local) and name_filter.search(name) is not None


def _uses(
    number: int, line: str, imported: dict[str, str], variable_types: dict[str, str], own: set[str]
) -> Iterator[Reference]:
    bases = _BASES.findall(line)
    for written, call in _USE.findall(line):
        root, dot, rest = written.partition(".")
        known = variable_types.get(root) if dot and root in variable_types else imported.get(root)
        is_own = root in own and not (dot and root.islower())
        is_type = _TYPE_NAME.fullmatch(written) or any(written in each for each in bases)
        if not is_own and (call or known or (root and dot) or is_type):
            yield Reference(f"{known or root}{dot}{rest}", number, ReferenceStyle.EXAMPLE, bool(call))
            # `cart.line_items.count()` uses `line_items` too.
            if root and "." in rest:
                yield Reference(f"{known or root}.{rest.partition('.')[0]}", number, ReferenceStyle.EXAMPLE)


def _calls_named_in(text: str) -> str:
    """In a comment or a string, only a call in backticks is code."""
    return " " + " ".join(_MARKED_CALL.findall(text))


def _imports(text: str) -> Iterator[tuple[int, str, str]]:
    """Where each imported name stands, what the examples call it, and its full name."""
    for found in _FROM.finditer(text):
        group = 2 if found[2] else 3
        names = re.sub(r"[#;].*", lambda comment: " " * len(comment[0]), found[group])
        for each in _IMPORTED.finditer(names):
            yield found.start(group) + each.start(), each[2] or each[1], f"{found[1]}.{each[1]}"
    for found in _BRACED.finditer(text):
        package = ".".join(re.findall(r"[\w-]+", found[2])) if found[2][0] != "." else "<local>"
        for each in _IMPORTED.finditer(found[1]):
            yield found.start(1) + each.start(), each[2] or each[1], f"{package}.{each[1]}"
    for found in _IMPORT.finditer(text):
        last = found[1].rpartition(".")[2]
        yield found.start(1), found[2] or (last if last[0].isupper() else found[1]), found[1]
