"""A review for people: one outline, printed to a terminal or as Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from m1nd_cli.output import console, escape_controls, styled
from m1nd_runtime.answers.review import ReviewReply
from m1nd_runtime.impact.changes.review import ChangedSymbol, NameHit, Review

_COLOURS = {
    "removed": "red",
    "renamed": "yellow",
    "moved": "yellow",
    "added": "green",
    "exact": "bold red",
    "blocks": "bold red",
    "stale": "yellow",
    "gone": "red",
}
_NODE_ID = re.compile(r"file::(?P<path>.+?)(?:::[a-z]+::(?P<name>.+))?", re.DOTALL)


class _Row(NamedTuple):
    tag: str
    """A word of m1nd's own. The other two may hold a repository's text."""
    code: str
    note: str = ""


class _Section(NamedTuple):
    title: str
    rows: list[_Row]
    total: int = 0


def print_rich(reply: ReviewReply) -> None:
    screen = console()
    is_clean = reply.ok and not reply.review.misfit_calls
    screen.print(styled((_verdict(reply), "bold green" if is_clean else "bold red")), soft_wrap=True)
    screen.print(styled((_extent(reply.review), "dim")), soft_wrap=True)
    for section in _sections(reply):
        screen.print(styled("\n", (section.title, "bold")))
        width = max(len(row.tag) for row in section.rows)
        for tag, code, note in section.rows:
            mark = (f"{tag:{width}}  " if width else "", _COLOURS.get(tag, "dim"))
            parts = ((_one_line(code), "cyan"), "  " if code and note else "", _one_line(note))
            screen.print(styled("  ", mark, *parts), soft_wrap=True)
        if more := _more(section):
            screen.print(styled((f"  {more}", "dim")))


def print_markdown(reply: ReviewReply) -> None:
    lines = [f"## m1nd review: {_verdict(reply)}", "", _prose(_extent(reply.review))]
    for section in _sections(reply):
        lines += ["", f"### {section.title}", ""]
        for tag, code, note in section.rows:
            lines.append(
                " ".join(filter(None, ["-", tag and f"**{tag}**", code and _code(code), _prose(note)]))
            )
        lines += [f"- {more}"] if (more := _more(section)) else []
    print(escape_controls("\n".join(lines)))


def _verdict(reply: ReviewReply) -> str:
    totals = reply.review.totals
    if not totals["changed_files"]:
        return "No changes."
    certain, doubtful = totals["dangling_exact"], totals["dangling"] - totals["dangling_exact"]
    misfits = totals["misfit_calls"]
    unfit = f"{_count(misfits, 'call')} no longer {'fits' if misfits == 1 else 'fit'}." if misfits else ""
    if certain:
        more = f", and {doubtful} more may be" if doubtful else ""
        return f"{_count(certain, 'use')} left dangling{more}. {unfit}".strip()
    if not reply.ok:
        return f"The architecture's rules are broken. {unfit}".strip()
    if unfit:
        return unfit
    if doubtful:
        return f"{_count(doubtful, 'use')} may be left dangling."
    if possible := sum(each.possible for each in reply.review.hits or ()):
        return f"No dangling use found, but check {_count(possible, 'possible use')} of what went or moved."
    return "No dangling use found."


def _extent(review: Review) -> str:
    base, totals = review.base, review.totals
    where = f"{base.ref} ({base.commit[:10]})" if base.commit else "an empty repository"
    against = where if base.ref == "HEAD" else f"the merge base with {where}"
    if not totals["changed_files"]:
        return f"Compared with {against}." + (
            " --since REF reviews a branch's commits." if base.ref == "HEAD" else ""
        )
    symbols, files = _count(totals["changed_symbols"], "symbol"), _count(totals["changed_files"], "file")
    updated = totals.get("dependents_updated")
    note = f" The change itself updates {_count(updated, 'dependent')}." if updated else ""
    if rename_only := totals.get("following_renames"):
        note += f" {rename_only} of the symbols only {'follows' if rename_only == 1 else 'follow'} a rename."
    return f"{symbols} changed in {files}, compared with {against}.{note}"


def _sections(reply: ReviewReply) -> Iterator[_Section]:
    review, totals = reply.review, reply.review.totals
    sections = [
        _Section(
            "Dangling uses",
            [
                _Row(
                    each.resolution,
                    f"{each.file_path}:{each.line}",
                    f"{each.relation} {_readable(each.was)}. {each.doubt or ''}".strip(),
                )
                for each in review.dangling or ()
            ],
            totals["dangling"],
        ),
        _Section(
            "Calls that no longer fit",
            [_Row("", f"{each.file_path}:{each.line}", each.message) for each in review.misfit_calls or ()],
            totals["misfit_calls"],
        ),
        _Section(
            "Architecture violations",
            [
                _Row(
                    "blocks" if each.blocks else "caution",
                    f"{each.file_path}:{each.line or 1}",
                    f"{each.from_module} uses {each.to_module}, against the rule: {each.rule}"
                    + (" (in the base's manifest)" if each.manifest else ""),
                )
                for each in reply.architecture_violations or ()
            ],
            totals.get("architecture_violations", 0),
        ),
        _Section(
            "Architecture rules", [_Row("", "", each) for each in filter(None, [reply.manifest_change])]
        ),
        _Section(
            "Changed symbols",
            [_symbol(each) for each in review.changed_symbols or ()],
            totals["changed_symbols"],
        ),
        _Section(
            "Dependents",
            [
                _Row(
                    "",
                    f"{each.file_path}:{each.line}",
                    f"{each.label or 'the file'} {each.relation or 'calls'} {each.via}"
                    + ("" if each.resolution == "exact" else f" ({each.resolution})"),
                )
                for each in review.dependents or ()
            ],
            totals["dependents"],
        ),
        _Section(
            "Possible uses, not resolved",
            [_hit(each) for each in review.possible_callers or ()],
            totals["possible_callers"],
        ),
        _Section(
            "Mentions of names that went or moved",
            [_hit(each) for each in review.mentions or ()],
            totals["mentions"],
        ),
        _Section(
            "Hits of names that went or moved",
            [
                _Row(
                    "",
                    each.name,
                    f"{each.total} = {each.resolved} used + {each.possible} possible"
                    f" + {each.mention} in text + {each.other_symbol} of other symbols"
                    + (f" + {each.definition} defining" if each.definition else ""),
                )
                for each in review.hits or ()
            ],
            totals["hits"],
        ),
        _Section(
            "Tests to run",
            [
                _Row(each.evidence, each.command or each.file_path, "" if each.command else each.name)
                for each in review.tests or ()
            ],
            totals["tests"],
        ),
        _Section(
            "Docs to update",
            [
                _Row((each.why or "").replace("_", " "), f"{each.file_path}:{each.line}", each.names)
                for each in reply.docs_to_update or ()
            ],
            totals.get("docs_to_update", 0),
        ),
        _Section(
            "Memories about this code",
            [
                _Row(
                    "stale" if each.stale else "", each.id, f"{each.claim} {each.stale_reason or ''}".strip()
                )
                for each in reply.memories or ()
            ],
        ),
        _Section(
            "Usually changed too",
            [
                _Row("", each.file_path, f"with {each.changes_with} ({each.confidence:.0%})")
                for each in reply.usually_changed_too or ()
            ],
        ),
        _Section("Other changed files", _other_files(review)),
        _Section("Not covered", [_Row("", problem) for problem in review.problems or ()]),
    ]
    return (section for section in sections if section.rows)


def _symbol(each: ChangedSymbol) -> _Row:
    path, name = _parts(each.node_id)
    notes = [
        f"was {_readable(each.was).removesuffix(f' in {path}')}" if each.was else "",
        "new signature" if each.signature_changed else "",
        "follows a rename" if each.follows_rename else "",
        _count(each.dependents, "dependent") if each.dependents else "",
    ]
    details = ", ".join(filter(None, notes))
    return _Row(
        each.change, f"{path}:{each.line}", (name or "top-level code") + (f" ({details})" if details else "")
    )


def _hit(each: NameHit) -> _Row:
    place = f"{each.file_path}:{each.line}"
    return _Row(each.kind or "", place, f"{each.name}: {each.text}" if each.text else each.name)


def _other_files(review: Review) -> list[_Row]:
    """List the changed files that no changed symbol has named."""
    if len(review.changed_symbols or ()) < review.totals["changed_symbols"]:
        return []
    named = {
        _parts(node_id)[0]
        for each in review.changed_symbols or ()
        for node_id in (each.node_id, each.was)
        if node_id
    }
    rows: Sequence[_Row] = [
        _Row(each.change.replace("_", " "), each.file_path, f"was {each.was}" if each.was else "")
        for each in review.changed_files or ()
    ]
    return [row for row in rows if row.code not in named]


def _parts(node_id: str) -> tuple[str, str | None]:
    found = _NODE_ID.fullmatch(node_id)
    return (found["path"], found["name"]) if found else (node_id, None)


def _readable(node_id: str) -> str:
    path, name = _parts(node_id)
    return f"{name} in {path}" if name else path


def _more(section: _Section) -> str | None:
    left = section.total - len(section.rows)
    return f"and {left} more, which --all lists" if left > 0 else None


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{_one_line(text)}{padding}{fence}"


def _prose(text: str) -> str:
    """Markup is escaped. An entity keeps a forge from taking `@name` for a mention."""
    return re.sub(r"[\\`*\[\]<>&|~#$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text)).replace(
        "@", "@&#8203;"
    )
