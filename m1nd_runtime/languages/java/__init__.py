"""Java."""

from m1nd_runtime.languages.jvm import DESCRIBE_PROJECT, FAMILY, IMPORT_RULES
from m1nd_runtime.languages.language import Language, LazyCallable

LANGUAGES = (
    Language(
        name="java",
        title="Java",
        extensions=(".java",),
        reader=LazyCallable("java.reader.JavaReader"),
        queries=(),
        library="library.stubs",
        import_rules=IMPORT_RULES,
        describe_project=DESCRIBE_PROJECT,
        own_type_words=("this",),
        test_files=r"(?:Test[A-Z]\w*|\w*[a-z\d](?:Tests?|TestCase|IT))\.java",
        family=FAMILY,
        is_static=True,
        notes_every_name=True,
        members_need_no_prefix=True,
        variables_are_callable=False,
    ),
)
