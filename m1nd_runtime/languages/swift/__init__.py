"""Swift."""

from m1nd_runtime.languages.language import Language, LazyCallable

LANGUAGES = (
    Language(
        name="swift",
        title="Swift",
        extensions=(".swift",),
        reader=LazyCallable("swift.reader.SwiftReader"),
        queries=("facts.scm",),
        prepare=LazyCallable("swift.prepare.prepare"),
        import_rules=LazyCallable("swift.imports.SwiftImports"),
        describe_project=LazyCallable("swift.project.describe_project"),
        own_type_words=("Self", "self"),
        test_files=r".*[a-z0-9](?:Tests?|Spec)\.swift",
        library="library.stub",
        interpreters=("swift",),
        family="swift",
        has_extensions=True,
        is_static=True,
        notes_every_name=True,
        members_need_no_prefix=True,
    ),
)
