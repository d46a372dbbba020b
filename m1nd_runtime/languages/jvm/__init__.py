"""What Java, Kotlin and Scala share. They are one family, and see each other's packages."""

from m1nd_runtime.languages.language import Language, LazyCallable

FAMILY = "jvm"
DESCRIBE_PROJECT = LazyCallable("jvm.project.describe_project")
IMPORT_RULES = LazyCallable("jvm.imports.JvmImports")
LANGUAGES: tuple[Language, ...] = ()
