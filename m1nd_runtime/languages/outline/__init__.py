"""Languages that give definitions only. Each needs no more than a row here and a query of its name."""

from m1nd_runtime.languages.language import Language, LazyCallable


def _outlined(
    name: str,
    title: str,
    extensions: str,
    *,
    tests: str = r"test_.*|.*_(?:test|spec)\.\w+",
    interpreters: tuple[str, ...] = (),
    claims: tuple[str, str] | None = None,
) -> Language:
    return Language(
        name=name,
        title=title,
        extensions=tuple(extensions.split()),
        reader=LazyCallable("outline.reader.OutlineReader"),
        queries=(f"{name}.scm",),
        test_files=tests,
        interpreters=interpreters,
        claims=claims,
        finds_uses=False,
    )


LANGUAGES = (
    _outlined("bash", "Shell", ".sh .bash", interpreters=("bash", "sh", "dash")),
    _outlined("clojure", "Clojure", ".clj .cljs .cljc"),
    _outlined("dart", "Dart", ".dart"),
    _outlined("elixir", "Elixir", ".ex .exs", interpreters=("elixir",)),
    _outlined("erlang", "Erlang", ".erl .hrl", tests=r".*_(?:SUITE|tests?)\.erl"),
    _outlined("haskell", "Haskell", ".hs", tests=r".*(?:Spec|Tests?)\.hs"),
    _outlined("julia", "Julia", ".jl", tests=r"(?:test_.*|runtests)\.jl", interpreters=("julia",)),
    _outlined("lua", "Lua", ".lua", interpreters=("lua", "luajit")),
    _outlined("matlab", "MATLAB", "", claims=(".m", r"(?m)^(?:function |classdef |%[ %])")),
    _outlined(
        "objc",
        "Objective-C",
        ".m .mm",
        tests=r".*[a-z](?:Tests?|Spec)\.mm?",
        claims=(".h", r"(?m)^@(?:interface|protocol) "),
    ),
    _outlined("ocaml", "OCaml", ".ml"),
    _outlined("ocaml_interface", "OCaml", ".mli"),
    _outlined("perl", "Perl", ".pl .pm", interpreters=("perl",)),
    _outlined("r", "R", ".r", tests=r"test[-_].*"),
    _outlined("solidity", "Solidity", ".sol", tests=r".*\.t\.sol"),
    _outlined("zig", "Zig", ".zig"),
)
