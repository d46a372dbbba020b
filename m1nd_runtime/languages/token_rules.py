"""What formatters change in each language without changing its meaning. `tokens.py` has the common rules."""

import re
from decimal import Decimal, InvalidOperation
from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.catalog import extension_of, language_of, languages
from m1nd_runtime.languages.parsing import guarded_tree
from m1nd_runtime.languages.syntax import children_of, field_text, parser_for
from m1nd_runtime.languages.tokens import (
    Part,
    Token,
    Tokenizer,
    Tokens,
    on_lines,
    spelling,
    token_at,
    without,
)
from m1nd_runtime.limits import MAX_FILE_BYTES

_ESCAPE = re.compile(r"\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\dA-Fa-f]{8}|.)", re.DOTALL)
_C_TOKEN = re.compile(
    r"""\w*"(?:\\.|[^"\\])*"|\w*'(?:\\.|[^'\\])*'|[\w.]+|<<=|>>=|->|([-+&|<>#:])\1|\S=|\S"""
)
# The YAML grammar crashes on blocks that are nested some 250 deep.
_DEEP_YAML = re.compile(r"^[ \t?:-]{100}", re.MULTILINE)


def _unquoted(text: str) -> str:
    """A string's text, whichever quotes were around it and in whichever case its hexadecimal escapes were."""

    def plain(escape: re.Match[str]) -> str:
        letter, digits = escape[0][1], escape[0][2:]
        return letter if letter in "'\"" else f"\\{letter}{digits.lower()}"

    return _ESCAPE.sub(plain, text)


def _number(text: str) -> str:
    try:
        sign, digits, exponent = Decimal(text).as_tuple()
    except InvalidOperation:
        return text.lower()
    kept = "".join(map(str, digits)).rstrip("0")
    # With a leading zero it is octal in JavaScript.
    if re.match(r"0\d", text) or isinstance(exponent, str):
        return text
    return f"{'-' * sign}{kept}e{exponent + len(digits) - len(kept)}" if kept else "0"


def _type_of(node: Node | None) -> str:
    return node.type if node else ""


def _joined(pieces: list[Part]) -> list[Part]:
    """Neighbouring pieces of a string as one token."""
    joined: list[Part] = []
    for piece in pieces:
        if isinstance(piece, Token) and joined and isinstance(before := joined[-1], Token):
            joined[-1] = Token(before.text + piece.text, before.line, piece.last_line)
        else:
            joined.append(piece)
    return joined


class Python(Tokenizer):
    _TUPLES = ("tuple", "tuple_pattern", "tuple_expression", "expression_list", "pattern_list")
    GROUPING = frozenset({"parenthesized_expression"})
    TUPLES = frozenset({*_TUPLES, "subscript", "type_parameter", "case_clause"})
    UNMARKED = frozenset({"block", "type_parameter"})
    ALIASES: ClassVar = dict.fromkeys(_TUPLES, "tuple") | {
        "concatenated_string": "string",
        # An annotation is read as a type without parentheses, and as an expression within them.
        "generic_type": "subscript",
        "member_type": "attribute",
    }
    HAS_OPTIONAL_SEMICOLONS = True

    def literal(self, node: Node) -> list[Part] | None:
        if node.type == "float":
            text = self.text(node).lower()
            return [token_at(node, f"{_number(text.removesuffix('j'))}.{'j' * text.endswith('j')}")]
        if node.type == "integer":
            return [token_at(node, self.text(node).lower())]
        if node.type == "format_specifier" or (
            node.type == "interpolation" and "=" in map(spelling, node.children)
        ):
            return [token_at(node, self.text(node))]
        if node.type == "concatenated_string":
            return self._string(node, [part for part in self.children(node) if isinstance(part, Node)])
        return self._string(node, [node]) if node.type == "string" else super().literal(node)

    def _string(self, node: Node, strings: list[Node]) -> list[Part]:
        kinds: set[str] = set()
        pieces: list[Part] = []
        for string in strings:
            prefix = set(self.text(string.children[0]).lower()) if string.children else set()
            kinds |= prefix & set("bft")
            for child in string.children[1:-1]:
                text = self.text(child)
                text = text.replace("\\", "\\\\") if "r" in prefix else _unquoted(text)
                if prefix & set("ft"):
                    text = text.replace("{{", "{").replace("}}", "}")
                pieces.append(token_at(child, text) if child.type == "string_content" else child)
        opening = Token(f"{''.join(sorted(kinds))}'", node.start_point[0] + 1, node.start_point[0] + 1)
        if not kinds and _type_of(node.parent) in ("block", "module"):
            # A docstring, which formatters indent with its code.
            text = "".join(map(spelling, pieces)).strip()
            return [token_at(node, "'" + "\n".join(filter(None, map(str.strip, text.split("\n")))))]
        return _joined([opening, *pieces, Token("'", node.end_point[0] + 1, node.end_point[0] + 1)])

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        if node.type in self.GROUPING and self._is_misread_without_parentheses(node):
            return parts
        parts = super().significant(node, parts)
        if node.type in ("with_clause", "import_from_statement", "future_import_statement") or (
            node.type in self._TUPLES and len(parts) > 2
        ):
            return without(parts, "(", ")")
        if node.type == "argument_list" and list(map(spelling, parts)) == ["(", "generator_expression", ")"]:
            return parts[1:2]
        if node.type == "class_definition":
            return [part for part in parts if spelling(part) != "argument_list" or self.letters(part)]
        return parts

    @staticmethod
    def _is_misread_without_parentheses(group: Node) -> bool:
        """The grammar binds `^` tighter than `&`, and `:=` tighter than `if`. Python does neither."""
        inner, outer = next(iter(children_of(group)), None), group.parent
        if _type_of(inner) == "named_expression":
            return _type_of(outer) == "conditional_expression"
        return {field_text(each, "operator") for each in (inner, outer) if each} == {"^", "&"}

    def is_marked(self, node: Node) -> bool:
        if node.type == "binary_operator" and field_text(node, "operator") == "|":
            above = node.parent
            while above and above.type in ("binary_operator", "parenthesized_expression", "subscript"):
                above = above.parent
            return _type_of(above) != "type"
        return node.type != "union_type" and super().is_marked(node)


class JavaScript(Tokenizer):
    _KEYED = ("pair", "pair_pattern", "property_signature", "method_definition", "enum_assignment")
    _BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
    HAS_OPTIONAL_SEMICOLONS = True

    def literal(self, node: Node) -> list[Part] | None:
        if node.type == "number":
            return [token_at(node, _number(self.text(node)))]
        if node.type == "template_string":
            return [
                each if each.type == "template_substitution" else token_at(each, self.text(each))
                for each in node.children
            ]
        if node.type == "empty_statement":
            return [token_at(node, ";")]
        if node.type == "jsx_element":
            return self._element(node)
        if node.type != "string":
            return super().literal(node)
        text, parent = _unquoted(self.text(node)[1:-1]), node.parent
        is_key = parent and parent.type in self._KEYED and parent.children[0] == node
        if is_key and re.fullmatch(r"0|[1-9]\d{0,14}", text):
            return [token_at(node, _number(text))]
        return [token_at(node, text if is_key and re.fullmatch(r"(?!\d)[\w$]+", text) else f"'{text}'")]

    def _element(self, node: Node) -> list[Part]:
        """Text as JSX reads it: a line break between words is a space, and elsewhere nothing."""
        pieces: list[Part] = []
        end, line = node.start_byte, 0
        for child in node.children:
            if child.type in ("jsx_text", "html_character_reference"):
                continue
            text = self.source[end : child.start_byte].decode(errors="replace")
            if text := re.sub(r"\A[ \t]*\n[ \t\n]*|[ \t]*\n[ \t\n]*\Z", "", text):
                pieces.append(Token(text, line, child.start_point[0] + 1))
            pieces.append(token_at(child, " ") if self.text(child) in ('{" "}', "{' '}") else child)
            end, line = child.end_byte, child.end_point[0] + 1
        return [
            each._replace(text=re.sub(r"[ \t\n]+", " ", each.text)) if isinstance(each, Token) else each
            for each in _joined(pieces)
        ]

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        kind, parent = node.type, _type_of(node.parent)
        # Parentheses end an optional chain: `(a?.b).c` throws where `a?.b.c` does not.
        if kind in self.GROUPING and parent in (
            "member_expression",
            "subscript_expression",
            "call_expression",
        ):
            inner = node.named_children[0] if node.named_children else None
            while inner and inner.type.endswith(
                ("member_expression", "subscript_expression", "call_expression")
            ):
                if {"optional_chain", "?."} & set(map(spelling, inner.children)):
                    return parts
                inner = inner.children[0]
        parts = super().significant(node, parts)
        if kind in self._BLOCKS:
            return without(parts, "empty_statement")
        if kind in ("object_type", "interface_body"):
            return without(parts, ",")
        if kind in ("union_type", "intersection_type") and spelling(parts[0]) in ("|", "&"):
            return parts[1:]
        if kind == "formal_parameters" and parent == "arrow_function" and len(parts) == 3:
            return parts[1:2]
        if kind == "new_expression" and isinstance(last := parts[-1], Node) and last.type == "arguments":
            return parts if last.named_child_count else parts[:-1]
        return parts


class Go(Tokenizer):
    SORTED = frozenset({"import_spec"})
    HAS_OPTIONAL_SEMICOLONS = True

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        parts = without(super().significant(node, parts), "empty_statement")
        is_result = node.parent and node.parent.child_by_field_name("result") == node
        return parts[1:2] if is_result and node.type == "parameter_list" and len(parts) == 3 else parts


class Rust(Tokenizer):
    _JUMPS = ("return_expression", "break_expression", "continue_expression")
    TUPLES = frozenset(
        {"tuple_expression", "tuple_type", "tuple_pattern", "token_tree", "token_tree_pattern"}
    )
    SORTED = frozenset({"use_declaration", "extern_crate_declaration", "mod_item"})
    ALIASES: ClassVar = {"scoped_use_list": "scoped_identifier"}
    TOLERATES_ERRORS = True

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        kind, parent = node.type, _type_of(node.parent)
        if kind == "use_list":
            return sorted(without(parts, "{", "}", ","), key=self.letters)
        if kind == "match_arm":
            return without(parts, ",")
        if kind == "or_pattern" and spelling(parts[0]) == "|":
            return parts[1:]
        if kind == "expression_statement" and spelling(parts[0]) in self._JUMPS:
            return parts[:1]
        if kind == "block":
            parts = without(parts, "empty_statement")
            if parent in ("match_arm", "closure_expression") and len(parts) == 3:
                return parts[1:2]
        return super().significant(node, parts)


class C(Tokenizer):
    SORTED = frozenset({"preproc_include", "using_declaration"})
    TOLERATES_ERRORS = True

    def literal(self, node: Node) -> list[Part] | None:
        if node.type == "preproc_directive":
            return [token_at(node, "".join(self.text(node).split()))]
        if node.type == "preproc_arg":
            text = self.text(node).replace("\\\n", " ")
            return [token_at(node, " ".join(each[0] for each in _C_TOKEN.finditer(text)))]
        if node.type == "concatenated_string":
            # A long string is split, and its halves may later be joined at another place.
            parts = self.children(node)
            texts = [self.text(part) for part in parts if isinstance(part, Node)]
            if all(text.startswith('"') and not re.search(r'\\(?:x\w*|\d+)"$', text) for text in texts):
                return [token_at(node, '"' + "".join(text[1:-1] for text in texts) + '"')]
            return parts
        return super().literal(node)

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        # `(f)(x)` is no use of a macro `f`, and `decltype((x))` is a reference.
        if node.type in self.GROUPING and _type_of(node.parent) in ("call_expression", "decltype"):
            return parts
        return super().significant(node, parts)

    def comment(self, node: Node) -> None:
        # clang-format writes these after closing braces.
        if not re.fullmatch(r"// *(?:end )?(?:of )?(?:anonymous )?namespace(?: [\w:]+)?", self.text(node)):
            super().comment(node)


class Braced(Tokenizer):
    TOLERATES_ERRORS = True


class SemicolonsOptional(Tokenizer):
    HAS_OPTIONAL_SEMICOLONS = True


class Scripting(Tokenizer):
    QUOTE_SENSITIVE = "\\$#@`!"


class Lua(Scripting):
    # `(f())` keeps only the first of the results.
    GROUPING: ClassVar[frozenset[str]] = frozenset()


class Ruby(Scripting):
    GROUPING = frozenset({"parenthesized_statements"})
    HAS_OPTIONAL_SEMICOLONS = True

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        parts = super().significant(node, parts)
        is_list = node.type in ("argument_list", "method_parameters") and children_of(node)
        return without(parts, "(", ")") if is_list else parts


class Data(Tokenizer):
    QUOTE_SENSITIVE = "\\"
    UNMARKED = frozenset({"document", "block_node", "block_mapping", "block_sequence"})


class Css(Data):
    HAS_OPTIONAL_SEMICOLONS = True

    def literal(self, node: Node) -> list[Part] | None:
        text = self.text(node)
        if node.type in ("integer_value", "float_value") and (number := re.match(r"[-+]?[\d.]+", text)):
            return [token_at(node, f"{_number(number[0])} {text[number.end() :].lower()}")]
        return [token_at(node, text.lower())] if node.type == "color_value" else super().literal(node)


_RULES: dict[str, type[Tokenizer]] = {
    "python": Python,
    "go": Go,
    "rust": Rust,
    "ruby": Ruby,
    "lua": Lua,
    **dict.fromkeys(("javascript", "typescript", "tsx"), JavaScript),
    **dict.fromkeys(("c", "cpp", "objc"), C),
    **dict.fromkeys(("java", "csharp"), Braced),
    **dict.fromkeys(("kotlin", "scala", "swift"), SemicolonsOptional),
    **dict.fromkeys(("php", "dart", "r"), Scripting),
    **dict.fromkeys(("json", "toml", "yaml"), Data),
    **dict.fromkeys(("css", "scss"), Css),
}
_MARKDOWN = (".md", ".markdown")
_DATA_FILES = {
    ".json": "json",
    ".toml": "toml",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".css": "css",
    ".scss": "scss",
}


def tokens_of(path: str, content: str, first: int, last: int) -> Tokens | None:
    """The tokens of the lines `first` to `last`, or None if the file has no grammar or they are not
    understood."""
    if extension_of(path) in _MARKDOWN:
        return on_lines(_markdown(content), first, last)
    # By its ending alone, since a manifest such as setup.py is code too.
    language = languages().get(language_of(f"file{extension_of(path)}".removesuffix("."), content) or "")
    grammar = language.name if language else _DATA_FILES.get(extension_of(path))
    if grammar is None or len(content) > MAX_FILE_BYTES or (grammar == "yaml" and _DEEP_YAML.search(content)):
        return None
    source = f"{content}\n".encode(errors="replace")
    root = guarded_tree(parser_for(grammar), source)
    if isinstance(root, str):
        return None
    try:
        tokens = _RULES.get(grammar, Tokenizer)(source, first, last).read(root)
    except RecursionError:
        return None
    return tokens and on_lines(tokens, first, last)


def _markdown(content: str) -> Tokens:
    """Prose as words, however it is wrapped and its headings, lists and tables are drawn."""
    found: list[Token] = []
    indents = [0]
    lines = iter(enumerate([*content.split("\n"), ""], 1))
    words: list[str] = []
    for line, text in lines:
        bare = text.lstrip()
        if fence := re.match(r"(```+|~~~+) *([^`]*)$", bare):
            block = []
            for _, each in lines:
                if each.lstrip().startswith(fence[1]):
                    break
                block.append(each.removeprefix(text[: -len(bare)]))
            found += _fenced(fence[2], block, line)
            words = []
        elif words and words[0][0] not in "#-|" and re.fullmatch(r"=+|--+", bare):
            found.insert(-len(words), Token("#" if bare[0] == "=" else "##", line - 1, line - 1))
            words = []
        else:
            if re.fullmatch(r"[-|: ]{3,}|[*_ ]{3,}", bare):
                bare = "---"
            elif bullet := re.match(r"[-*+] ", bare):
                indent = len(text) - len(bare)
                indents = [*(each for each in indents if each < indent), indent]
                bare = "-" * len(indents) + bare[bullet.end() - 1 :]
            words = [
                word if word[0] == "`" else re.sub(r"(?<![^\W_])_|_(?![^\W_])", "*", word.replace("\\_", "_"))
                for word in re.findall(r"`[^`]*`|\||[^\s|`]+|`", bare)
            ]
            found += [Token(word, line, line) for word in words]
    return Tokens(found, [])


def _fenced(name: str, block: list[str], line: int) -> list[Token]:
    """Formatters format the code in a block that names its language."""
    ending = languages()[name].extensions[0] if name in languages() else f".{name}"
    tokens = None if ending in _MARKDOWN else tokens_of(f"block{ending}", "\n".join(block), 1, len(block))
    inner = (
        [*tokens.code, *tokens.comments]
        if tokens
        else [Token(text, at, at) for at, text in enumerate(block, 1) if text]
    )
    end = line + len(block) + 1
    moved = (Token(each.text, each.line + line, each.last_line + line) for each in inner)
    return [Token(f"```{name}", line, line), *moved, Token("```", end, end)]
