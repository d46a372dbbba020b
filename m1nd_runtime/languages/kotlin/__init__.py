"""Kotlin."""

from m1nd_runtime.languages.jvm import DESCRIBE_PROJECT, FAMILY, IMPORT_RULES
from m1nd_runtime.languages.language import Language, LazyCallable

LANGUAGES = (
    Language(
        name="kotlin",
        title="Kotlin",
        extensions=(".kt", ".kts"),
        reader=LazyCallable("kotlin.reader.KotlinReader"),
        queries=(),
        prepare=LazyCallable("kotlin.prepare.prepare"),
        library="library.stubs",
        import_rules=IMPORT_RULES,
        describe_project=DESCRIBE_PROJECT,
        own_type_words=("this",),
        test_files=r"\w*[a-z\d](?:Tests?|IT)\.kt",
        family=FAMILY,
        is_static=True,
        notes_every_name=True,
        members_need_no_prefix=True,
        has_receivers=True,
        getter_prefix="get",
        call_member="invoke",
    ),
)
