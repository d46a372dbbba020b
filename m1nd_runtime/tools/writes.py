"""Tools that change the repository's files."""

from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.edits.checked_writes import Preview, WriteReply
    from m1nd_runtime.runtime.call import Call

FilePath = Annotated[str, About("The file to replace or create.")]
Content = Annotated[
    str,
    About(
        "The whole new text of the file, or of the symbol.",
        max_chars=MAX_FILE_BYTES,
        allow_empty=True,
        exact=True,
    ),
]
Symbol = Annotated[str | None, About("Replace only this definition's lines, with its decorators.")]
_EXAMPLE = {"file_path": "shop/tax.py", "new_content": "RATE = 0.19\n"}


class FileEdit(TypedDict):
    file_path: FilePath
    new_content: Content
    symbol: NotRequired[str]


@tool(tier=Tier.FULL, example=_EXAMPLE, targets=("file_path",))
def edit_preview(
    call: "Call",
    file_path: FilePath,
    new_content: Content,
    symbol: Symbol = None,
) -> "Preview":
    """The diff of an edit and what it would break, without writing it. `edit_commit` then writes it."""
    from m1nd_runtime.edits import checked_writes

    return checked_writes.preview(call, checked_writes.Edit(file_path, new_content, symbol))


@tool(
    tier=Tier.FULL,
    example={"preview_id": "preview_0123456789abcdef0123456789abcdef", "confirm": True},
    edits_files=True,
)
def edit_commit(
    call: "Call",
    preview_id: Annotated[str, About("From edit_preview.")],
    confirm: Annotated[bool, About("Must be true.")],
    agent_id: str = "default",
) -> "WriteReply":
    """Write a previewed edit, unless the file has changed since."""
    from m1nd_runtime.edits import checked_writes

    return checked_writes.commit(call, agent_id, preview_id, confirm=confirm)


@tool(tier=Tier.FULL, example=_EXAMPLE, edits_files=True)
def apply(
    call: "Call",
    file_path: FilePath,
    new_content: Content,
    symbol: Symbol = None,
    agent_id: str = "default",
) -> "WriteReply":
    """Write one file, keeping its encoding, line ends and mode, and report what that breaks."""
    from m1nd_runtime.edits import checked_writes

    return checked_writes.apply(
        call, agent_id, [checked_writes.Edit(file_path, new_content, symbol)], with_verification=True
    )


@tool(tier=Tier.FULL, example={"edits": [_EXAMPLE]}, edits_files=True)
def apply_batch(
    call: "Call",
    edits: Annotated[tuple[FileEdit, ...], About("One for each file, or for each `symbol` of a file.")],
    verify: Annotated[bool, About("Report SAFE, RISKY or BROKEN. The files are written either way.")] = True,
    agent_id: str = "default",
) -> "WriteReply":
    """Write several files, all or none, and report what they break together."""
    from m1nd_runtime.edits import checked_writes

    requested = [
        checked_writes.Edit(each["file_path"], each["new_content"], each.get("symbol")) for each in edits
    ]
    return checked_writes.apply(call, agent_id, requested, with_verification=verify)
