"""HTML pages."""

from contextlib import suppress
from html.parser import HTMLParser

from m1nd_runtime.documents.outline import Heading, Outline

_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_SPANS = frozenset({"code", "tt", "samp"})


def read_html(text: str, outline: Outline) -> None:
    page = _Page(outline)
    # The parser raises on some malformed declarations and numbers. What came before them stands.
    with suppress(AssertionError, ValueError):
        # Unfinished tags take it quadratic time, and what follows the last ">" closes nothing.
        page.feed(text[: text.rfind(">") + 1])
        page.close()


class _Page(HTMLParser):
    def __init__(self, outline: Outline) -> None:
        super().__init__()
        self._outline = outline
        self._open: dict[str, tuple[int, list[str]]] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line = self.getpos()[0]
        if tag == "a":
            self._outline.add_link(dict(attrs).get("href") or "", line)
        elif tag in _HEADINGS or tag == "pre" or (tag in _SPANS and "pre" not in self._open):
            self._open[tag] = (line, [])

    def handle_data(self, data: str) -> None:
        for _, pieces in self._open.values():
            pieces.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag not in self._open:
            return
        line, pieces = self._open.pop(tag)
        text = "".join(pieces)
        if tag in _HEADINGS:
            self._outline.headings.append(Heading(text.replace("¶", ""), int(tag[1]), line))
        elif tag == "pre":
            last = self.getpos()[0]
            self._outline.examples += [(min(n, last), each) for n, each in enumerate(text.split("\n"), line)]
        else:
            self._outline.add_span(text, line)
