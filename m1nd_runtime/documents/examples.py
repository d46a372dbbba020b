"""The names that a document's code blocks use. Its blocks are read as one program, in no one language."""

import re
from collections.abc import Iterator

from m1nd_runtime.documents.outline import DOTTED, Reference, Way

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
    examples: list[tuple[int, str]], sought: re.Pattern[str] | None = None
) -> Iterator[Reference]:
    """All of them, or at least those that hold a match of `sought`."""
    numbers = [number for number, _ in examples]
    text = _PROMPT.sub("", "\n".join([line[:_LONGEST_LINE] for _, line in examples]))
    meanings: dict[str, str] = {}
    row = position = 0
    for start, local, name in sorted(_imports(text)):
        row, position = row + text.count("\n", position, start), start
        meanings[local] = name
        yield Reference(name, numbers[row], Way.IMPORT)
    for number, line in examples:
        if "." in line and (sought is None or sought.search(line)):
            yield from (
                Reference(name, number, Way.EXAMPLE) for name in _QUOTED.findall(line[:_LONGEST_LINE])
            )
    code = _NOT_CODE.sub(lambda found: _calls_named_in(found[0]), text).replace("...", " ")
    own = set(_DEFINED.findall(code)) - meanings.keys()
    if sought and (aliases := [local for local, name in meanings.items() if _is_alias(local, name, sought)]):
        sought = re.compile("|".join([sought.pattern, *map(re.escape, aliases)]))
    holds: dict[str, str] = {}
    for number, line in zip(numbers, code.split("\n"), strict=False):
        if not line or line.lstrip().startswith(("from ", "import ")):
            continue
        if sought is None or sought.search(line):
            yield from _uses(number, line, meanings, holds, own)
        if "(" in line and ("= " in line or "with " in line):
            made = [(name, maker) for name, maker, call in _ASSIGNED.findall(line) if call]
            for name, maker in made + [pair[::-1] for pair in _MANAGED.findall(line)]:
                root, dot, rest = maker.partition(".")
                holds.pop(name, None)
                if maker.rpartition(".")[2][:1].isupper() and root not in own:
                    holds[name] = f"{meanings.get(root, root)}{dot}{rest}"


def _is_alias(local: str, name: str, sought: re.Pattern[str]) -> bool:
    return not name.endswith(local) and sought.search(name) is not None


def _uses(
    number: int, line: str, meanings: dict[str, str], holds: dict[str, str], own: set[str]
) -> Iterator[Reference]:
    bases = _BASES.findall(line)
    for written, call in _USE.findall(line):
        root, dot, rest = written.partition(".")
        known = holds.get(root) if dot and root in holds else meanings.get(root)
        is_own = root in own and not (dot and root.islower())
        is_type = _TYPE_NAME.fullmatch(written) or any(written in each for each in bases)
        if not is_own and (call or known or (root and dot) or is_type):
            yield Reference(f"{known or root}{dot}{rest}", number, Way.EXAMPLE, bool(call))
            # `cart.line_items.count()` uses `line_items` too.
            if root and "." in rest:
                yield Reference(f"{known or root}.{rest.partition('.')[0]}", number, Way.EXAMPLE)


def _calls_named_in(text: str) -> str:
    """Of a comment or a string, only a call in backticks is code."""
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
