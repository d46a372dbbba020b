"""Python's own parser judges an edit more exactly than a grammar that is made to forgive. Nothing is run."""

import ast
import builtins
import inspect
import re
import symtable
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from m1nd_runtime.languages.checks import Signature, SyntaxChecks, WrittenCall

Function = ast.FunctionDef | ast.AsyncFunctionDef
_ALWAYS_THERE = {*dir(builtins), "WindowsError", "_", "reveal_type"}
_KEEP_THE_SIGNATURE = frozenset(
    "abstractmethod classmethod final override staticmethod overload cache lru_cache contextmanager"
    " asynccontextmanager".split()
)
_ONLY_LOOKS = re.compile(r"(?:isinstance|issubclass|cast|super|[rR]aises)$")
_ARITHMETIC = "add sub mul matmul truediv floordiv mod lshift rshift and xor or".split()
_PASSED = {
    f"__{name}__": count
    for count, names in enumerate(
        [
            "len iter next aiter anext await enter aenter repr str bytes hash bool int float index neg pos"
            " abs invert reversed del fspath copy getstate",
            "eq ne lt le gt ge contains getitem delitem getattr getattribute delattr missing format deepcopy"
            " setstate " + " ".join(prefix + name for prefix in ("", "r", "i") for name in _ARITHMETIC),
            "setitem setattr get set set_name",
            "exit aexit",
        ]
    )
    for name in names.split()
}
"""How many arguments Python passes to each special method, besides the receiver."""
_PROPERTIES = {"property": 0, "cached_property": 0, "deleter": 0, "setter": 1}
# What only a later Python than the one that runs m1nd may understand.
_MAYBE_NEWER = re.compile(
    r"^\s*(?:type \w+|(?:async )?(?:def|class) \w+\[|except\b.*,)|\b[rR]?[fFtT][rR]?[\"']"
)


class PythonChecks(SyntaxChecks):
    LANGUAGES = ("python",)
    KNOWS_SIGNATURES = True
    CONSTRUCTOR = "__init__"

    def syntax_errors(self) -> list[tuple[int, str]]:
        if not isinstance(self._parsed, SyntaxError):
            return []
        error = self._parsed
        if _MAYBE_NEWER.search(error.text or "") and not isinstance(error, IndentationError):
            return super().syntax_errors()
        return [(error.lineno or 1, error.msg)]

    def essence(self) -> object:
        if isinstance(self._parsed, SyntaxError):
            return super().essence()
        return [
            (type(node), [_shape(value) for _, value in ast.iter_fields(node)])
            for node in ast.walk(_without_docstrings(self._parse()))
        ]

    def unbound_names(self) -> dict[str, int] | None:
        if isinstance(self._parsed, SyntaxError) or re.search(r"import \*|globals\(\)|\bexec\(", self.text):
            return None
        symbols = list(_symbols(self._table))
        bound = {
            each.get_name()
            for each, is_top in symbols
            if (is_top or each.is_declared_global()) and _is_set(each)
        }
        wanted = {each.get_name() for each, _ in symbols if each.is_global() and each.is_referenced()}
        # Postponed annotations are in no symbol table.
        spelled = {node.id for node in ast.walk(self._parsed) if isinstance(node, ast.Name)}
        wanted |= spelled - self._bound_anywhere
        unbound = {name for name in wanted - bound - _ALWAYS_THERE if not name.startswith("__")}
        names = [node for node in ast.walk(self._parsed) if isinstance(node, ast.Name) and node.id in unbound]
        return {node.id: node.lineno for node in sorted(names, key=lambda node: -node.lineno)}

    def signatures(self) -> Mapping[str, list[Signature]]:
        found: dict[str, list[Signature | None]] = {}
        for name, function, is_method in _functions(self._module, "", is_in_class=False):
            found.setdefault(name, []).append(_signature(function, is_method))
        for node in getattr(self._module, "body", ()):
            if isinstance(node, ast.ClassDef):
                found.setdefault(node.name, []).append(_generated_constructor(node))
        return {name: list(filter(None, listed)) for name, listed in found.items() if all(listed)}

    def calls(self) -> list[WrittenCall]:
        return [
            _call(node, node.func)
            for node in ast.walk(self._module)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute)
        ]

    def passed_on(self) -> set[tuple[int, str]]:
        values: list[ast.expr | None] = []
        for node in ast.walk(self._module):
            if isinstance(node, ast.Call) and not _ONLY_LOOKS.search(ast.unparse(node.func)):
                values += node.args
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Return | ast.keyword):
                values.append(node.value)
        for each in values:
            values += each.values if isinstance(each, ast.Dict) else getattr(each, "elts", ())
        return {
            (each.end_lineno or 0, each.id if isinstance(each, ast.Name) else each.attr)
            for each in values
            if isinstance(each, ast.Name | ast.Attribute)
        }

    def relative_path(self, specifier: str) -> str | None:
        name = specifier.lstrip(".")
        dots = len(specifier) - len(name)
        return "../" * (dots - 1) + name.replace(".", "/") if dots and name else None

    def misfits_with_the_language(self) -> list[tuple[int, str]]:
        found = []
        for name, function, is_method in _functions(self._module, "", is_in_class=False):
            marks = _decorators(function)
            count = _PROPERTIES.get(min(marks)) if len(marks) == 1 else None
            count = count if marks else _PASSED.get(function.name)
            if is_method and count is not None:
                reason = _parameters(function, 1).misfit(WrittenCall(function.lineno, name, count))
                found += [(function.lineno, f"when Python calls {name}, {reason}")] if reason else []
        if self.unbound_names() is not None:
            own = self._bound_anywhere
            for node in ast.walk(self._module):
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id not in own:
                    call = _call(node, node.func)
                    if not (call.keywords or call.is_spread) and call.positional < _least_for(call.name):
                        found.append((call.line, f"calling {call.name}, an argument is missing"))
        return sorted(found)

    def is_stub(self, first_line: int, last_line: int) -> bool:
        functions = (function for _, function, _ in _functions(self._module, "", is_in_class=False))
        return all(
            re.match(r"pass$|\.\.\.$|raise NotImplementedError\b", ast.unparse(statement))
            for function in functions
            if first_line <= function.lineno <= last_line and "abstractmethod" not in _decorators(function)
            for statement in function.body[ast.get_docstring(function) is not None :]
        )

    @cached_property
    def _bound_anywhere(self) -> set[str]:
        return {each.get_name() for each, _ in _symbols(self._table) if _is_set(each) or each.is_parameter()}

    @property
    def _module(self) -> ast.AST:
        return ast.Module([], []) if isinstance(self._parsed, SyntaxError) else self._parsed

    @cached_property
    def _parsed(self) -> ast.Module | SyntaxError:
        try:
            tree = self._parse()
            with warnings.catch_warnings(action="ignore"):
                # A `return` outside a function, or a repeated parameter, shows only here.
                compile(tree, "<edit>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
                self._table = symtable.symtable(self.text, "<edit>", "exec")
        except SyntaxError as error:
            return error
        except (ValueError, RecursionError, MemoryError) as error:
            return SyntaxError(str(error))
        return tree

    def _parse(self) -> ast.Module:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(self.text)


def _shape(value: object) -> object:
    if isinstance(value, list):
        return list(map(_shape, value))
    return type(value) if isinstance(value, ast.AST) else repr(value)


def _without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | Function)
            and ast.get_docstring(node, False) is not None
        ):
            del node.body[0]
    return tree


def _symbols(table: symtable.SymbolTable, is_top: bool = True) -> Iterator[tuple[symtable.Symbol, bool]]:
    yield from ((each, is_top) for each in table.get_symbols())
    for inner in table.get_children():
        yield from _symbols(inner, is_top=False)


def _is_set(symbol: symtable.Symbol) -> bool:
    return symbol.is_assigned() or symbol.is_imported()


def _functions(holder: ast.AST, prefix: str, *, is_in_class: bool) -> Iterator[tuple[str, Function, bool]]:
    body = getattr(holder, "body", ())
    # An undecorated function replaces those of its name above it in the same block.
    last = {each.name: each for each in body if isinstance(each, Function) and not each.decorator_list}
    for node in ast.iter_child_nodes(holder):
        if isinstance(node, Function):
            if not node.decorator_list and last.get(node.name, node).lineno > node.lineno:
                continue
            yield prefix + node.name, node, is_in_class
        if isinstance(node, Function | ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.", is_in_class=isinstance(node, ast.ClassDef))
        elif not isinstance(node, ast.expr):
            yield from _functions(node, prefix, is_in_class=is_in_class)


def _decorators(node: Function | ast.ClassDef) -> set[str]:
    return {ast.unparse(getattr(each, "func", each)).rpartition(".")[2] for each in node.decorator_list}


def _least_for(name: str) -> int:
    """How many arguments a built-in function needs; 0 if that is not known."""
    try:
        taken = inspect.signature(getattr(builtins, name)).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return 0
    return sum(each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in taken)


def _generated_constructor(node: ast.ClassDef) -> Signature | None:
    """The constructor of a dataclass or a named tuple, if its own plain fields alone decide it."""
    bases = [ast.unparse(each).rpartition(".")[2] for each in node.bases]
    options = {each.arg for mark in node.decorator_list for each in getattr(mark, "keywords", ())}
    is_dataclass = (
        _decorators(node) == {"dataclass"} and not bases and not options & {"init", "kw_only", None}
    )
    is_tuple = bases == ["NamedTuple"] and not node.decorator_list
    has_own = any(isinstance(each, Function) and each.name in ("__init__", "__new__") for each in node.body)
    fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
    fields = [each for each in fields if "ClassVar" not in ast.unparse(each.annotation)]
    is_irregular = any(re.search(r"KW_ONLY|\b(?:init|kw_only)=", ast.unparse(each)) for each in fields)
    if not (is_dataclass or is_tuple) or has_own or is_irregular or node.keywords:
        return None
    names = tuple(ast.unparse(each.target) for each in fields)
    return Signature(names, sum(each.value is None for each in fields))


def _signature(function: Function, is_method: bool) -> Signature | None:
    decorators = _decorators(function)
    if decorators - _KEEP_THE_SIGNATURE:
        return None
    has_names = bool(function.args.posonlyargs or function.args.args)
    signature = _parameters(function, int(is_method and "staticmethod" not in decorators and has_names))
    return replace(signature, has_receiver=False) if "classmethod" in decorators else signature


def _parameters(function: Function, receivers: int) -> Signature:
    taken = function.args
    names = [*("" for _ in taken.posonlyargs), *(each.arg for each in taken.args)]
    return Signature(
        tuple(names[receivers:]),
        max(0, len(names) - len(taken.defaults) - receivers),
        taken.vararg is not None,
        tuple(
            (each.arg, default is None)
            for each, default in zip(taken.kwonlyargs, taken.kw_defaults, strict=True)
        ),
        taken.kwarg is not None,
        bool(receivers),
    )


def _call(node: ast.Call, callee: ast.Name | ast.Attribute) -> WrittenCall:
    positional = [each for each in node.args if not isinstance(each, ast.Starred)]
    keywords = frozenset(each.arg for each in node.keywords if each.arg)
    is_spread = len(positional) + len(keywords) < len(node.args) + len(node.keywords)
    line = callee.end_lineno or callee.lineno
    if isinstance(callee, ast.Name):
        return WrittenCall(line, callee.id, len(positional), keywords, is_spread)
    holder = getattr(callee.value, "id", None) or getattr(callee.value, "attr", "")
    is_class = holder.lstrip("_")[:1].isupper() or holder in ("cls", "klass", "__class__")
    is_on_super = isinstance(callee.value, ast.Call) and getattr(callee.value.func, "id", "") == "super"
    return WrittenCall(
        line=line,
        name=callee.attr,
        positional=len(positional),
        keywords=keywords,
        is_spread=is_spread,
        may_be_unbound=is_class,
        is_on_super=is_on_super,
    )


CHECKS = PythonChecks
