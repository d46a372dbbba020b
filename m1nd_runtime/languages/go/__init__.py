"""Go."""

from m1nd_runtime.languages.language import Language, LazyCallable, ManifestKind

_PREDECLARED = """
    any append bool byte cap clear close comparable complex complex64 complex128 copy delete error float32
    float64 imag int int8 int16 int32 int64 len make max min new panic print println real recover rune
    string uint uint8 uint16 uint32 uint64 uintptr
"""

LANGUAGES = (
    Language(
        name="go",
        title="Go",
        extensions=(".go",),
        reader=LazyCallable("go.reader.GoReader"),
        queries=("facts.scm",),
        import_rules=LazyCallable("go.imports.GoImports"),
        describe_project=LazyCallable("go.project.describe_project"),
        test_files=r".*_test\.go",
        builtins=frozenset(_PREDECLARED.split()),
        library="library.go.txt",
        manifests=(ManifestKind("go", r"go\.mod|go\.work", LazyCallable("go.manifest.fault")),),
        family="go",
        folder_is_package=True,
        has_extensions=True,
        is_static=True,
    ),
)
