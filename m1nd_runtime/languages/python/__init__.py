"""Python."""

import builtins

from m1nd_runtime.languages.language import Language, LazyCallable

LANGUAGES = (
    Language(
        name="python",
        title="Python",
        extensions=(".py", ".pyi", ".pyw"),
        reader=LazyCallable("python.reader.PythonReader"),
        queries=("facts.scm",),
        import_rules=LazyCallable("python.imports.PythonImports"),
        describe_project=LazyCallable("python.project.describe_project"),
        own_type_words=("cls", "self"),
        test_files=r"(?:test_.*|.*_tests?|tests|conftest)\.py",
        # `_` is left out: an interactive session or gettext may have put it there.
        builtins=frozenset(dir(builtins)) - {"_"},
        library="library.stub",
        interpreters=("python", "pypy"),
        package_file="__init__.py",
        index_names=("__init__",),
        exports_top_level=True,
        call_member="__call__",
        class_body_sees_members=True,
    ),
)
