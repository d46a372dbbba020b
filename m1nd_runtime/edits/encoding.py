"""New text in the form in which the old was saved. Lines that did not change keep their very bytes."""

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.workspace.line_ends import normalize_line_ends, restore_line_ends
from m1nd_runtime.workspace.text import saved_encoding


def encode_like(path: str, old: bytes | None, text: str) -> bytes:
    if not old:
        return text.encode()
    bom, codec = saved_encoding(old)
    # Bytes that the codec does not take were shown as U+FFFD, and must come back as they were.
    lossless = "surrogatepass" if codec.startswith(("utf-16", "utf-32")) else "surrogateescape"
    try:
        former = old.removeprefix(bom).decode(codec, lossless)
    except UnicodeError:
        raise InvalidInput(
            f"{path} is not valid {codec}. Nothing was changed.", "Repair it in an editor."
        ) from None
    edited = restore_line_ends(
        former,
        text.removeprefix("\ufeff").replace("\r\n", "\n"),
        shown=lambda line: line.encode(codec, lossless).decode(codec, "replace"),
    )
    try:
        return bom + edited.encode(codec, lossless)
    except UnicodeEncodeError as error:
        line = normalize_line_ends(edited[: error.start]).count("\n") + 1
        raise InvalidInput(
            f"{path} is saved as {codec}, which cannot hold {edited[error.start]!r} (line {line}).",
            "Nothing was changed. Write that character as an escape, or convert the file first.",
        ) from None
