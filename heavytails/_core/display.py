"""The one way in which results show themselves, in a terminal and in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape

MOST_SHOWN = 30


class Display:
    """A result that is shown as lines of text. The first line is its title."""

    def _lines(self) -> list[str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        # MathJax skips <pre>, and JupyterLab needs two dollar signs in one text node.
        title, *rest = (escape(line).replace("$", "<span>$</span>") for line in self._lines())
        body = "\n".join(rest)
        return f'<pre style="white-space: pre-wrap"><strong>{title}</strong>\n{body}</pre>'


def shortened(rows: Sequence[str], attribute: str) -> list[str]:
    """Indent the first rows of a list, and say where the others are."""
    if len(rows) > MOST_SHOWN:
        rows = [*rows[:MOST_SHOWN], f"and {len(rows) - MOST_SHOWN} more in {attribute}"]
    return [f"  {row}" for row in rows]


def rounded(value: float) -> str:
    """Write three significant digits, as 4,630 and not as 4.63e+03."""
    return f"{float(f'{value:.3g}') + 0:,.12g}"


def joined(names: Iterable[object]) -> str:
    """List names as in a sentence: "a, b and c"."""
    texts = [*map(str, names)]
    return ", ".join([*texts[:-2], " and ".join(texts[-2:])])
