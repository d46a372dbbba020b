"""Names that mean something to a language's runtime, so that no call site spells them."""

_CONSTRUCTORS = {
    "python": {"__init__", "__new__", "__post_init__"},
    "javascript": {"constructor"},
    "typescript": {"constructor"},
    "tsx": {"constructor"},
    "php": {"__construct"},
    "ruby": {"initialize"},
    "swift": {"init"},
    "kotlin": {"constructor", "init"},
    "scala": {"this"},
}
_NAMED_AFTER_THEIR_CLASS = frozenset({"java", "csharp", "cpp"})

CONSTRUCT_BY_DECLARING = frozenset({"cpp"})
"""In these languages `Till till;` runs a constructor."""

MEMBER_HOOKS = frozenset(
    "__getattr__ __getattribute__ method_missing const_missing __call __callStatic __get".split()
)
"""A class or module that defines one of these can answer to any name."""

MEMBERLESS_BASES = frozenset("object Object ABC Generic Protocol".split())
"""These outside bases are known to bring no ordinary members."""


def is_constructor(language: str | None, qualified: str) -> bool:
    owner, _, name = qualified.rpartition(".")
    if language in _NAMED_AFTER_THEIR_CLASS:
        return name == owner.rpartition(".")[2]
    return bool(owner) and name in _CONSTRUCTORS.get(language or "", ())


def is_called_implicitly(language: str | None, qualified: str) -> bool:
    """Whether operators and statements reach this method, as `len(x)` and `with x:` do."""
    owner, _, name = qualified.rpartition(".")
    is_special = name.startswith(("__", "operator")) and (language != "python" or name.endswith("__"))
    return bool(owner) and is_special and not is_constructor(language, qualified)
