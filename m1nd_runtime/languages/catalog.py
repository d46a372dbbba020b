"""Which language a file is in. A folder joins by exporting `LANGUAGES`."""

import pkgutil
import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from m1nd_runtime.languages.language import Language, ManifestKind

CATALOG = "catalog"
"""This marks a translation catalog. `search` reads it, but its words are not ranked, since a hundred
languages would swamp the project's own vocabulary."""

CONFIG_FILE = ".m1nd.toml"
CONFIG = "config"
"""This marks the project's own settings file, whose faults are reported."""
PLAIN_TEXT = "text"
"""A project maps an extension to this so that its files are not parsed."""

CATALOG_EXTENSIONS = frozenset(".po .pot .xlf .xliff".split())

# Code that is ranked and searched as text, for want of a reader.
_UNPARSED = {"Cython": ".pyx .pxd", "Shell": ".zsh .ps1", "Svelte": ".svelte", "Vue": ".vue"}
_UNPARSED_TEST_FILES = r".*(?:_test|_spec|[a-z]Tests?)\.\w+|test_.*"
_SHEBANG = re.compile(r"#![^\n]*?[/ ]([a-z]+)[\d.]*(?:[ \t]+-[^\n]*)?\n")


@cache
def languages() -> dict[str, Language]:
    folders = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.ispkg]
    modules = [import_module(f"{__package__}.{folder}") for folder in sorted(folders)]
    return {language.name: language for module in modules for language in module.LANGUAGES}


@cache
def _by_extension() -> dict[str, Language]:
    return {extension: language for language in languages().values() for extension in language.extensions}


@cache
def _titles() -> dict[str, str]:
    titles = {extension: title for title, listed in _UNPARSED.items() for extension in listed.split()}
    return titles | {extension: language.title for extension, language in _by_extension().items()}


@cache
def manifests() -> dict[str, ManifestKind]:
    """The kinds of manifest, by the name that is stored in place of a language."""
    return {f"manifest:{each.name}": each for language in languages().values() for each in language.manifests}


@cache
def _manifest_names() -> re.Pattern[str]:
    return re.compile("|".join(f"({each.file_names})" for each in manifests().values()))


@cache
def _test_names(extension: str) -> re.Pattern[str]:
    language = _by_extension().get(extension)
    return re.compile(language.test_files if language else _UNPARSED_TEST_FILES)


def extension_of(path: str) -> str:
    stem, dot, ending = path.rpartition("/")[2].rpartition(".")
    return dot + ending.lower() if stem else ""


def mapped_language(path: str, endings: Mapping[str, str]) -> str | None:
    """The language that the project maps the file to. The longest matching ending wins."""
    name = path.rpartition("/")[2].lower()
    longest = max(filter(name.endswith, endings), key=len, default=None)
    return endings[longest] if longest else None


def language_of(path: str, content: str = "", mapped: str | None = None) -> str | None:
    """The name of the file's language or kind of manifest, CATALOG, CONFIG, or None for plain text."""
    if path == CONFIG_FILE:
        return CONFIG
    extension = extension_of(path)
    if (found := _manifest_names().fullmatch(path.rpartition("/")[2])) and found.lastindex:
        return list(manifests())[found.lastindex - 1]
    if mapped:
        return None if mapped == PLAIN_TEXT else mapped
    for each in languages().values():
        if each.claims and each.claims[0] == extension and re.search(each.claims[1], content):
            return each.name
    if extension in _by_extension():
        return _by_extension()[extension].name
    if extension in CATALOG_EXTENSIONS:
        return CATALOG
    if not extension and (shebang := _SHEBANG.match(content[:200])):
        return next((each.name for each in languages().values() if shebang[1] in each.interpreters), None)
    return None


def code_title(extension: str) -> str | None:
    """The name of the programming language that uses `extension`, parsed or not."""
    return _titles().get(extension)


def is_test_name(name: str) -> bool:
    extension = extension_of(name)
    return extension in _titles() and _test_names(extension).fullmatch(name) is not None


@cache
def package_files() -> frozenset[str]:
    return frozenset(each.package_file for each in languages().values() if each.package_file)


def module_path(path: str) -> str:
    """The path as an import would spell it: no extension, and a package's own file is its folder."""
    extension = extension_of(path)
    stem = path[: len(path) - len(extension)]
    folder, _, name = stem.rpartition("/")
    language = _by_extension().get(extension)
    return folder if folder and language and name in language.index_names else stem
