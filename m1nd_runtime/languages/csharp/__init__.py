"""C#."""

from m1nd_runtime.languages.language import Language, LazyCallable, ManifestKind

LANGUAGES = (
    Language(
        name="csharp",
        title="C#",
        extensions=(".cs", ".csx"),
        reader=LazyCallable("csharp.reader.CSharpReader"),
        queries=("facts.scm",),
        import_rules=LazyCallable("csharp.imports.CSharpImports"),
        describe_project=LazyCallable("csharp.project.describe_project"),
        own_type_words=("this",),
        test_files=r".*[a-z0-9.](?:Tests?|Testers?|Specs|Facts)\.cs",
        library="library.stub",
        manifests=(
            ManifestKind(
                "MSBuild", r".*\.csproj|Directory\.Build\.props", LazyCallable("csharp.project.xml_fault")
            ),
        ),
        family="csharp",
        has_extensions=True,
        is_static=True,
        notes_every_name=True,
        members_need_no_prefix=True,
        call_member="Invoke",
    ),
)
