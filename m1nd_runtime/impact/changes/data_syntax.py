"""Syntax errors in JSON, TOML and YAML, each as a line and a message."""

import re
import tomllib

from m1nd_runtime.languages.manifests import jsonc_fault


def data_errors(extension: str, text: str) -> list[tuple[int, str]]:
    if extension == ".json" and (fault := jsonc_fault(text)):
        return [(int(last) if (last := fault.rpartition(" ")[2]).isdigit() else 1, "not valid JSON")]
    if extension in (".yaml", ".yml"):
        return _yaml_errors(text)
    try:
        if extension == ".toml":
            tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        return [(1, f"not valid TOML: {error}")]
    return []


def _yaml_errors(text: str) -> list[tuple[int, str]]:
    """Templates are skipped, since they are not YAML until they are filled in."""
    from ruamel.yaml import YAML

    try:
        if not re.search(r"(?<!\$)\{\{|\{%|<%", text):
            list(YAML(typ="safe", pure=True).parse(text))
    # Besides its own, the library raises errors of every kind, as for `%YAML 1.6`.
    except Exception as error:
        mark = getattr(error, "problem_mark", None)
        return [(mark.line + 1 if mark else 1, f"not valid YAML: {getattr(error, 'problem', error)}")]
    return []
