"""The Gradle tasks of an Android module, whose `test` only gathers other tasks and takes no `--tests`."""

import re
from collections.abc import Iterator

_PLUGIN = re.compile(
    r"(?im)^(?!.*\bapply\W+false).*?\b(?:id|alias|plugin)\b.*android\W?(?:application|library|dynamic\W?feature)"
    r"|^\s*android\s*\{"
)
_COMMENT = re.compile(r"""(?s)("[^"\n]*"|'[^'\n]*')|//[^\n]*|/\*.*?\*/""")
_FLAVOR = re.compile(r"""(?:create|register|maybeCreate)\(\s*["'](\w+)|(\w+)(?: by \w+)?\s*\{\s*$""")
_DIMENSION = re.compile(r"""[dD]imension\W+(\w+)""")
_SOURCE_SET = re.compile(r"(test|androidTest|androidUnitTest|androidInstrumentedTest)((?:[A-Z]\w*)?)")
_MULTIPLATFORM_TASKS = {
    "androidHostTest": "testAndroidHostTest",
    "androidDeviceTest": "connectedAndroidDeviceTest",
}


def is_android(script: str) -> bool:
    return bool(_PLUGIN.search(_COMMENT.sub(r"\1", script)))


def android_task(source_set: str, script: str) -> str | None:
    """A source set such as `testFree` names a part of its variant. The rest is the first flavor's debug."""
    if not (found := _SOURCE_SET.fullmatch(source_set)):
        return _MULTIPLATFORM_TASKS.get(source_set)
    kind, named = found.groups()
    variant = ""
    for flavors in _flavors_by_dimension(_COMMENT.sub(r"\1", script)):
        chosen = max(filter(named.startswith, flavors), key=len, default=flavors[0])
        variant, named = variant + chosen, named.removeprefix(chosen)
    variant += named or "Debug"
    return (
        f"test{variant}UnitTest" if kind in ("test", "androidUnitTest") else f"connected{variant}AndroidTest"
    )


def _flavors_by_dimension(script: str) -> list[list[str]]:
    declared = " ".join(re.findall(r"flavorDimensions\s*(?:[^(\[\n]*[(\[][^)\]]*|.*)", script))
    dimensions: dict[str, list[str]] = {name: [] for name in re.findall(r"""["'](\w+)["']""", declared)}
    only = next(iter(dimensions), "")
    for head, body in _blocks(script.partition("productFlavors")[2]):
        if (flavor := _FLAVOR.search(head)) and (name := flavor[1] or flavor[2]) not in (
            "all",
            "configureEach",
        ):
            dimension = _DIMENSION.search(body)
            dimensions.setdefault(dimension[1] if dimension else only, []).append(name[0].upper() + name[1:])
    return [flavors for flavors in dimensions.values() if flavors]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """The blocks directly inside the one that `text` opens: what leads to each, and what it holds."""
    depth = start = opened = 0
    for brace in re.finditer(r"[{}]", text if text.lstrip().startswith("{") else ""):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return
        if brace[0] == "{" and depth == 2:
            opened = brace.end()
        elif depth == 1:
            if opened:
                yield text[start:opened], text[opened : brace.start()]
            start = brace.end()
