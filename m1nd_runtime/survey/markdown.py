"""An audit report as Markdown. Text from the repository is escaped, so that it stays text."""

import re
from collections.abc import Iterator

from m1nd_runtime.survey.audit import AuditReport

_SPECIAL = re.compile(r"[\\`*\[\]<>|&]|(?<!\w)_|^[#+=~-]")


def render_markdown(report: AuditReport) -> list[str]:
    return list(_lines(report))


def _text(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _lines(report: AuditReport) -> Iterator[str]:
    layout = report.topology
    yield f"# {_text(report.identity.name or '')}"
    if report.identity.description:
        yield _text(report.identity.description)
    sections = {
        "Languages": [
            f"{each.language}: {each.files} files, {each.lines} lines" for each in layout.languages
        ],
        "Entry points": [f"{each.name} ({each.path or each.declared_in})" for each in layout.entry_points],
        "Packages": [
            f"{each.path} ({each.files} files) {', '.join(symbol.name for symbol in each.central_symbols)}"
            for each in layout.packages
        ],
        "Tests": [f"{each.command} (from {each.evidence})" for each in layout.tests.commands],
        "Index grades": [f"{name}: {grade}" for name, grade in (report.health_grades or {}).items()],
        "Not covered": report.filesystem_verification.gaps,
    }
    for title, items in sections.items():
        if items:
            yield from ("", f"## {title}")
            yield from (f"- {_text(item)}" for item in items)
