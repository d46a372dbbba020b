"""Rust."""

from m1nd_runtime.languages.language import Language, LazyCallable, ManifestKind

_PRELUDE = """
    std core alloc Some None Ok Err Clone Copy Debug Drop Eq Fn FnMut FnOnce From Hash Ord PartialEq
    PartialOrd Send Sized Sync ToString TryFrom TryInto drop
"""

LANGUAGES = (
    Language(
        name="rust",
        title="Rust",
        extensions=(".rs",),
        reader=LazyCallable("rust.reader.RustReader"),
        queries=("facts.scm",),
        prepare=LazyCallable("rust.macros.prepare"),
        import_rules=LazyCallable("rust.imports.RustImports"),
        describe_project=LazyCallable("rust.project.describe_project"),
        own_type_words=("Self", "self"),
        test_files=r"(?:.*_)?tests?\.rs",
        builtins=frozenset(_PRELUDE.split()),
        library="library.rs.txt",
        manifests=(ManifestKind("cargo", r"Cargo\.toml", LazyCallable("rust.cargo.fault")),),
        index_names=("mod",),
        exports_top_level=True,
        family="rust",
        has_extensions=True,
        is_static=True,
    ),
)
