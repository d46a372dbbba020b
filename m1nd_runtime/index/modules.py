"""Which module an import names, and where a module's exported name is bound."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from m1nd_runtime.index.lookups import Lookups
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import STAR_EXPORTS, STAR_IMPORTS, UNKNOWN, Binding
from m1nd_runtime.languages.language import ImportRules, Language


class Export(NamedTuple):
    path: str
    bindings: list[Binding]


class Modules:
    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups
        self._rules: Callable[[Language], ImportRules] = cache(
            lambda language: language.import_rules(lookups)
        )

    def language_of(self, path: str) -> Language | None:
        return languages().get(self._lookups.language(path) or "")

    def find(self, specifier: str, importer: str) -> str | bool:
        """Return the module's path, or else whether the module is known to lie outside the workspace."""
        language = self.language_of(importer)
        if language is None:
            return False
        rules = self._rules(language)
        folder = importer if rules.DEPEND_ON_THE_FILE else importer.rpartition("/")[0]
        found = self._lookups.shared(
            ("module", language, specifier, folder),
            lambda: rules.find(specifier, folder) or rules.is_external(specifier, folder),
        )
        # `import stripe` in `stripe.py` means the library that it wraps.
        is_namesake = (
            not language.family
            and found == importer
            and importer.rpartition("/")[2].startswith(f"{specifier}.")
        )
        return is_namesake or found

    def submodule(self, module: str, name: str, importer: Language) -> str | None:
        return self._rules(importer).submodule(module, name)

    def choose(self, name: str, paths: list[str], importer: str) -> list[str]:
        language = self.language_of(importer)
        return self._rules(language).choose(name, paths, importer) if language else paths

    def prelude(self, path: str) -> list[tuple[str, Binding]]:
        language = self.language_of(path)
        return self._rules(language).prelude(path) if language else []

    def export(self, module: str, name: str) -> Export | None:
        language = self.language_of(module)
        if language is None:
            return None
        stored = name if language.exports_top_level else f".{name}"
        if (own := self._lookups.bindings(module, "", stored)) is not None:
            return Export(module, own)
        return None if name == language.default_export else self.starred(module, stored)

    def starred(self, module: str, stored_name: str) -> Export | None:
        """Find the definition of a name that `module` gets by a star import."""
        if not self._lookups.bindings(module, "", STAR_IMPORTS):
            return None
        return self._lookups.shared(("star", module, stored_name), lambda: self._search(module, stored_name))

    def _search(self, start: str, name: str) -> Export | None:
        # The last star import wins, so the stack is filled in source order.
        pending, seen = self._star_sources(start)[:], {start}
        while pending:
            module = pending.pop()
            if module in seen or not self._offers(module, name):
                continue
            seen.add(module)
            if (bindings := self._lookups.top_level_anywhere(module, name)) is not None:
                return Export(module, bindings)
            pending.extend(self._star_sources(module))
        return None

    def _star_sources(self, module: str) -> list[str]:
        def find_all() -> list[str]:
            stars = self._lookups.bindings(module, "", STAR_IMPORTS) or ()
            found = [self.find(star.expression[1], module) for star in stars]
            return [path for path in found if isinstance(path, str)]

        return self._lookups.shared(("stars", module), find_all)

    def _offers(self, module: str, name: str) -> bool:
        lists = [each.expression for each in self._lookups.bindings(module, "", STAR_EXPORTS) or ()]
        if lists and (UNKNOWN,) not in lists:
            return any(name in listed for listed in lists)
        return not name.startswith("_")
