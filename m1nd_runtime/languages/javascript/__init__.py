"""JavaScript and TypeScript, which share their module system and most of their syntax."""

from dataclasses import replace

from m1nd_runtime.languages.language import Language, LazyCallable, ManifestKind

_GLOBALS = """
    AbortController Array ArrayBuffer AsyncGenerator AsyncIterable AsyncIterableIterator BigInt Blob Boolean
    Buffer DataView Date Error EventTarget FormData Function Generator Headers Intl Iterable
    IterableIterator JSON Map Math Number Object Promise Proxy RangeError ReadableStream ReadonlyArray
    ReadonlyMap ReadonlySet Record Reflect RegExp Request Response Set String Symbol SyntaxError TextDecoder
    TextEncoder TypeError URL URLSearchParams Uint8Array WeakMap WeakRef WeakSet afterAll afterEach atob
    beforeAll beforeEach btoa clearInterval clearTimeout console crypto decodeURI decodeURIComponent
    describe document encodeURI encodeURIComponent expect fetch isFinite isNaN it jest navigator parseFloat
    parseInt performance process queueMicrotask require setImmediate setInterval setTimeout structuredClone
    test
"""


_JAVASCRIPT = Language(
    name="javascript",
    title="JavaScript",
    extensions=(".js", ".jsx", ".mjs", ".cjs"),
    reader=LazyCallable("javascript.reader.JavaScriptReader"),
    queries=("common.scm", "javascript.scm", "jsx.scm"),
    import_rules=LazyCallable("javascript.imports.JavaScriptImports"),
    describe_project=LazyCallable("javascript.project.describe_project"),
    own_type_words=("this",),
    test_files=r"(?:.*[._-](?:test|spec|test-d|e2e|cy)|tests?)\.\w+",
    builtins=frozenset(_GLOBALS.split()),
    library="library.stub",
    library_language="typescript",
    interpreters=("node",),
    manifests=(
        ManifestKind("node", r"package\.json|[jt]sconfig.*\.json", LazyCallable("manifests.jsonc_fault")),
    ),
    index_names=("index",),
    has_index_types=True,
    default_export="default",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="typescript",
    title="TypeScript",
    extensions=(".ts", ".mts", ".cts"),
    queries=("common.scm", "typescript.scm"),
    prepare=LazyCallable("javascript.repairs.repair"),
    interpreters=(),
)
_TSX = replace(_TYPESCRIPT, name="tsx", extensions=(".tsx",), queries=(*_TYPESCRIPT.queries, "jsx.scm"))

LANGUAGES = (_JAVASCRIPT, _TYPESCRIPT, _TSX)
