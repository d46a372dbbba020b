"""C and C++, which share their headers, their preprocessor and most of their syntax."""

from dataclasses import replace

from m1nd_runtime.languages.language import Language, LazyCallable

# How a line may start.
_ONLY_IN_CPP = r"""(?mx)^[ \t]*+(?:
    namespace(?:\s+[\w:]+)?\s*\{ | template\s*< | using\s+(?:namespace\s|\w+\s*=|\w+::) | virtual\s+[~\w]
    | class\s+\w+(?:\s+\w+)?\s*[:;{] | (?:public|private|protected): | enum\s+class\s | struct\s+\w+\s*:\s*\w
    | \#\s*include\s*<[a-z_]+> | \w[\w<>,*&(\ \t]{0,80}(?:\w::\w|const\ \w+\ ?&)
    | \w[^\n/\#]{0,160}\)\s+const\s*[;{]
)"""

_C = Language(
    name="c",
    title="C",
    extensions=(".c", ".h"),
    reader=LazyCallable("c.reader.CReader"),
    queries=("common.scm",),
    prepare=LazyCallable("c.preprocessor.prepare"),
    import_rules=LazyCallable("c.imports.CImports"),
    describe_project=LazyCallable("c.project.describe_project"),
    test_files=r"(?:tests?[-_].*|.*[-_.](?:unit|perf)?tests?|.*[a-z]Tests?|tests?)\.\w+",
    family="c",
    has_extensions=True,
    is_static=True,
)
_CPP = replace(
    _C,
    name="cpp",
    title="C++",
    extensions=tuple(".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tcc .tpp".split()),
    claims=(".h", _ONLY_IN_CPP),
    reader=LazyCallable("c.reader.CppReader"),
    queries=("common.scm", "cpp.scm"),
    describe_project=None,
    library="library.cpp.txt",
    members_need_no_prefix=True,
    call_member="operator()",
)

LANGUAGES = (_C, _CPP)
