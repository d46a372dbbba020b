"""The classes that the languages' readers are built on.

Reader                      runs a method for each capture of the language's query
├── FlowReader              Python, JavaScript
└── NamespaceReader         publishes definitions in namespaces
    └── DispatchReader      runs a method for each type of node
        ├── Walker          Java, Kotlin, Scala (in `jvm/`)
        └── ExpressionReader
            ├── LexicalReader   Go, Rust, C, C++
            └── ChainReader     C#, PHP, Ruby, Swift
"""

from m1nd_runtime.languages.language import Language

LANGUAGES: tuple[Language, ...] = ()
