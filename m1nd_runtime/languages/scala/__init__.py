"""Scala 2 and 3."""

from m1nd_runtime.languages.jvm import DESCRIBE_PROJECT, FAMILY, IMPORT_RULES
from m1nd_runtime.languages.language import Language, LazyCallable

LANGUAGES = (
    Language(
        name="scala",
        title="Scala",
        extensions=(".scala", ".sc"),
        reader=LazyCallable("scala.reader.ScalaReader"),
        queries=(),
        prepare=LazyCallable("scala.prepare.prepare"),
        library="library.stubs",
        import_rules=IMPORT_RULES,
        describe_project=DESCRIBE_PROJECT,
        own_type_words=("this",),
        test_files=r"\w*[a-z\d](?:Tests?|Spec|Suite|IT)\.scala|.*\.test\.scala",
        family=FAMILY,
        is_static=True,
        notes_every_name=True,
        members_need_no_prefix=True,
        has_receivers=True,
        naming_calls=True,
        call_member="apply",
    ),
)
