"""Ruby."""

from m1nd_runtime.languages.language import Language, LazyCallable

CORE_CLASSES = frozenset(
    """Array BasicObject Binding Class Comparable Complex Dir Encoding Enumerable Enumerator Exception
    FalseClass Fiber File Float Hash IO Integer Kernel Marshal MatchData Math Method Module Mutex NilClass
    Numeric Object ObjectSpace Proc Process Queue Random Range Rational Regexp Set Signal String Struct Symbol
    Thread Time TrueClass BigDecimal Date DateTime Pathname StringIO""".split()
)
_STANDARD_LIBRARY = frozenset(
    """ARGV ENV STDERR STDIN STDOUT GC Data Errno ArgumentError FrozenError IndexError IOError KeyError
    LoadError NameError NoMethodError NotImplementedError RangeError RuntimeError StandardError StopIteration
    TypeError Base64 Benchmark CGI CSV Digest ERB FileUtils Forwardable Gem JSON Logger Monitor Net Open3
    OpenSSL OpenStruct OptionParser SecureRandom Shellwords Singleton Socket StringScanner Tempfile Timeout
    URI YAML Zlib""".split()
)

LANGUAGES = (
    Language(
        name="ruby",
        title="Ruby",
        extensions=(".rb", ".rake", ".gemspec", ".ru"),
        reader=LazyCallable("ruby.reader.RubyReader"),
        queries=("facts.scm",),
        import_rules=LazyCallable("ruby.imports.RubyImports"),
        describe_project=LazyCallable("ruby.project.describe_project"),
        own_type_words=("self",),
        test_files=r"(?:test_.*|.*_(?:test|spec)|spec_helper|rails_helper)\.rb",
        builtins=CORE_CLASSES | _STANDARD_LIBRARY,
        interpreters=("ruby", "jruby"),
        family="ruby",
        has_extensions=True,
        has_class_side=True,
    ),
)
