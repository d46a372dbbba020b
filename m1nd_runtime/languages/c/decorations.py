"""Macros that stand for attributes or for a namespace's braces, which no grammar can tell from names.

They are known by their capitals and by standing where a name could not: `class API Door`, `API int open()`,
`int WINAPI open()`, `void lock() REQUIRES(mutex);`.
"""

import re

Span = tuple[int, int]

BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
"""A table that turns all but line ends into spaces."""

_MACRO = re.compile(rb"(?<![\w.>:~])(?:_*[A-Z][A-Z0-9_]{2,}|__[a-z_]+|[a-z_]+_[a-z]?inline)\b")
_ARGUMENTS = re.compile(rb"[ \t]*\((?:[^();{}]|\((?:[^();{}]|\([^();{}]*\))*\))*\)")
_SPECIFIERS = (
    rb"(?:(?:const|volatile|static|inline|extern|constexpr|virtual|friend|struct|enum|union|typename)\s+)*+"
)
_TYPE_AND_NAME = re.compile(
    rb"\s*(?:(?:explicit|template|typedef|class|namespace|using)\b|%s[A-Za-z_][\w:]*+(?:<[^;{}()]*>(?:::\w+)?)?"
    rb"(?:[\s*&]++(?:[A-Za-z_]|\(\*?\s*\w+\)\s*\()))" % _SPECIFIERS
)
_CLASS_NAME = re.compile(rb"\s+(?!final\b)[A-Za-z_][\w:]*+\s*(?:final\b|[:{<]|[A-Za-z_]\w*\s*[:{])")
_FUNCTION_NAME = re.compile(rb"[\s*&]+[A-Za-z_][\w:~]*\s*\(")
_ALONE = re.compile(rb"[ \t\r]*\n\s*(?:\Z|\}|[A-Za-z_]\w*+(?!\s*[(;,=\[]))")
_DECLARATOR_ENDS = re.compile(rb"\s*(?:[;{,)=:]|const\b|override\b|_*[A-Z][A-Z0-9_]{2,}|__)")
_AFTER_A_NAME = re.compile(
    rb"GUARDED_BY|ACQUIRED_|ALIGN|UNUSED|unused|ATTR|attribute|DEPRECATED|PACKED|packed"
)
_OPENS = re.compile(rb"\b(?!QT_)\w+?_(?:BEGIN_NAMESPACE|NAMESPACE_BEGIN)")
_CLOSES = re.compile(rb"\b(?!QT_)\w+?_(?:END_NAMESPACE|NAMESPACE_END)")
_SPACED = re.compile(rb"\s+\w")
_NO_PART_OF_IT = re.compile(rb"\s*(?:[\w}]|\Z)")
_FUNCTION_BELOW = re.compile(rb"[ \t\r]*\n(?=\w*[a-z])\w++\s*\(")
_LINE_END = re.compile(rb"[ \t\r]*\n")
_CALLEE = re.compile(rb"(\w+)\s*\Z")

_STARTS = frozenset(b'; { } > : static inline extern virtual friend constexpr explicit typedef "'.split()) | {
    b""
}
_NO_TYPES = frozenset(
    b"return else do case goto new delete throw const volatile unsigned signed struct union enum class"
    b" operator sizeof typename co_return co_await co_yield not and or".split()
)
_STATEMENTS = frozenset(b"if while for switch return sizeof else case".split())
_QUALIFIERS = frozenset({b"const", b"override", b"final", b"noexcept"})
_REACH = 600

_TYPE = rb"\s*+(?:(?:const|struct|union|enum|unsigned)\s+)*+([A-Za-z_]\w*+)[\s*]*+"
_TYPE_AS_ARGUMENT = re.compile(rb"\(%s(?=,)|,%s(?=[,)])" % (_TYPE, _TYPE))
_JOINED_STRINGS = re.compile(rb'""((?:\s*+(?:""|[A-Z]\w*+)){1,200}+)(?=\s*[,);])')
_NEW_POINTERS = re.compile(rb"new\s+[\w:]+\s*(\*+)\s*\[")
_LOOP = re.compile(rb"\n[ \t]+\w*(?i:each)\w*%s(?=[ \t]+\{)" % _ARGUMENTS.pattern)


def simplify_macro_syntax(code: bytearray) -> list[Span]:
    """Simplify macros that take a type, as `container_of(it, struct door, link)` does, open a loop or join
    strings."""
    text = bytes(code)
    dropped = [found.span(1) for found in _JOINED_STRINGS.finditer(text)]
    for span in dropped:
        _blank(code, *span)
    for found in _TYPE_AS_ARGUMENT.finditer(text):
        if b"*" in found[0] or len(found[0][1:].split()) > 1:
            start, end = found.span(1 if found[1] else 2)
            _blank(code, found.start() + 1, start)
            _blank(code, end, found.end())
    for found in _NEW_POINTERS.finditer(text):
        _blank(code, *found.span(1))
    for found in _LOOP.finditer(text) if b"each" in text or b"EACH" in text else ():
        code[found.end()] = ord(";")
    return dropped


def _blank(code: bytearray, start: int, end: int) -> None:
    code[start:end] = code[start:end].translate(BLANK)


def drop_decorations(code: bytearray) -> list[Span]:
    """Blank the macros that decorate a declaration, and return where they stood."""
    text = bytes(code)
    has_namespaces = b"NAMESPACE" in text and len(_OPENS.findall(text)) == len(_CLOSES.findall(text))
    dropped: list[Span] = []
    done = 0
    for found in _MACRO.finditer(text):
        start, end = found.span()
        if start < done or (text[end : end + 1] in b",)].[" and not _AFTER_A_NAME.search(found[0])):
            continue
        if has_namespaces and (_OPENS.fullmatch(found[0]) or _CLOSES.fullmatch(found[0])):
            code[start:end] = (b"namespace{" if b"BEGIN" in found[0] else b"}").ljust(end - start)
            continue
        if arguments := _ARGUMENTS.match(text, end, end + _REACH):
            end = arguments.end()
        if _is_decoration(code, text, start, end, found[0]):
            _blank(code, start, end)
            dropped.append((start, end))
            done = end
    return dropped


def _is_decoration(code: bytearray, text: bytes, start: int, end: int, name: bytes) -> bool:
    head = bytes(code[max(0, start - _REACH) : start]).rstrip()
    word = _CALLEE.search(head[-40:]) if head[-1:].isalnum() or head.endswith(b"_") else None
    before = word[1] if word else head[-1:]
    has_arguments = text[end - 1] == ord(")")
    if before in (b"class", b"struct", b"union"):
        return bool(_CLASS_NAME.match(text, end) or (has_arguments and name.startswith(b"__")))
    if has_arguments and before in b";{}:," and _LINE_END.match(text, end):
        # It brings its own semicolon or comma, unless it is the type of the function on the next line.
        return bool(_NO_PART_OF_IT.match(text, end)) and not _FUNCTION_BELOW.match(text, end)
    if before in _STARTS:
        is_alone = not has_arguments and b"_" in name and _ALONE.match(text, end)
        return bool(is_alone or _TYPE_AND_NAME.match(text, end))
    if before == b")" or before in _QUALIFIERS:
        return bool(_DECLARATOR_ENDS.match(text, end)) and _ends_a_declarator(head)
    if before in _NO_TYPES or not (word or before in b"*&]"):
        return False
    if before not in b"*&" and _AFTER_A_NAME.search(name) and _DECLARATOR_ENDS.match(text, end):
        return has_arguments or bool(_TYPE_AND_NAME.search(head.rpartition(b"\n")[2]))
    # After a star it may as well be a factor, unless a name follows at once.
    return (
        not has_arguments and bool(_FUNCTION_NAME.match(text, end)) and bool(word or _SPACED.match(text, end))
    )


def _ends_a_declarator(head: bytes) -> bool:
    """Whether the last brackets follow a function's name, and are no condition's or cast's."""
    while word := next((each for each in _QUALIFIERS if head.endswith(each)), None):
        head = head[: -len(word)].rstrip()
    if not head.endswith(b")"):
        return False
    depth = 0
    for at in range(len(head) - 1, -1, -1):
        depth += (head[at] == ord(")")) - (head[at] == ord("("))
        if not depth:
            callee = _CALLEE.search(head[max(0, at - 60) : at])
            if callee is None:
                return b"operator" in head[max(0, at - 14) : at]
            return callee[1] not in _STATEMENTS and b"each" not in callee[1].lower()
    return False
