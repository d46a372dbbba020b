"""PHP."""

from m1nd_runtime.languages.language import Language, LazyCallable, ManifestKind

LANGUAGES = (
    Language(
        name="php",
        title="PHP",
        extensions=(".php", ".phtml"),
        reader=LazyCallable("php.reader.PhpReader"),
        queries=("facts.scm",),
        import_rules=LazyCallable("php.imports.PhpImports"),
        describe_project=LazyCallable("php.project.describe_project"),
        own_type_words=("self", "static"),
        test_files=r".*(?:[a-z0-9]Test|Cest|Spec|_test)\.php",
        library="library.stub",
        interpreters=("php",),
        manifests=(
            ManifestKind("composer.json", r"composer\.json", LazyCallable("php.project.composer_fault")),
        ),
        family="php",
        call_member="__invoke",
    ),
)
