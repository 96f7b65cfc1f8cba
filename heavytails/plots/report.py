"""A result as one HTML page for a colleague, which needs no other file and runs no script."""

import base64
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from html import escape
from itertools import repeat, takewhile
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from .._core.display import joined, rounded
from .._core.edges import LEANS_KEY, Edge
from .._core.options import listed
from .diagrams import kind_of

_STYLE = """body {font: 16px/1.5 sans-serif; max-width: 46em; margin: 2em auto; padding: 0 1em;
overflow-wrap: anywhere} h1 {font-size: 1.6em; line-height: 1.2} h2, h3 {break-after: avoid}
h3 {font-size: 1em; margin-bottom: 0} p {margin: .5em 0; white-space: pre-wrap}
img {display: block; margin: auto; max-width: 100%} tr, img {break-inside: avoid}
table {border-collapse: collapse; width: 100%; font-size: .9em} th {overflow-wrap: normal}
th::first-letter {text-transform: uppercase}
td:first-child {min-width: 9em} @media (max-width: 30em) {table {font-size: .75em}}
th, td {padding: .3em .4em; text-align: left; vertical-align: top; border-bottom: 1px solid #ddd}
@page {size: A4; margin: 18mm} @media print {body {font-size: 10.5pt; margin: 0; max-width: none}
img {max-height: 15cm}}"""
_WORDS = {
    "directed": "{} affects {}",
    "leaning": "{0} and {1} are linked; {0} may be the cause",
    "undirected": "{} and {} are linked",
    "bidirected": "{} and {} share a hidden cause",
}
# An option, or a call.
_PYTHON = re.compile(r"\w=(\W|\d|True|False|None)|\bht\.|\w\.\w+\(|\(data\b")
_table = partial(pd.DataFrame.to_html, border=0, index=False, na_rep="", float_format=rounded)


def report(result: Any, also: Any, title: str | None) -> str:
    """See `Result.to_html`."""
    also = also if isinstance(also, list | tuple) else [also]
    resamples = next((item for item in also if hasattr(item, "precedes")), None)
    answers = "".join(_answer(item) for item in also if item is not resamples)
    reasons = getattr(result.edges, "reason", repeat(""))
    links = dict(zip(result._edge_list(), reasons, strict=False))
    size = f"{result.n_rows:,} rows, " if result.n_rows else ""
    heading = escape(f"Causes in {title or 'a table'} ({size}{len(result.variables)} columns)")
    sections = {
        "Findings": _paragraphs(_findings(result, links)) + answers,
        "Graph": _picture(result),
        "Links": _links(links, getattr(resamples, "results", ())),
        "Checks": _checks(result.details.get("checks")),
        "Remarks": _paragraphs(map(_plain, [*result.notes, *getattr(resamples, "notes", ())])),
    }
    body = "".join(f"<h2>{name}</h2>\n{html}\n" for name, html in sections.items() if html)
    page = (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{heading}</title><style>{_STYLE}</style>\n<h1>{heading}</h1>\n{body}</html>\n"
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # safe to save in any encoding


def _findings(result: Any, links: dict[Edge, str]) -> Iterable[str]:
    """Say what was assumed, what the data show, and what they only lean to."""
    yield (
        f"The analysis, by the method {result.method}, assumes that no common cause of two columns "
        "is missing from the table, unless one is drawn."
    )
    if result.adjusted_for:
        yield f"Every column is adjusted for {joined(result.adjusted_for)}."
    if result.edges is None:
        yield f"It estimates only an order, with causes first: {joined(result.order)}."
        return
    if known := [edge for edge in links if "knowledge" in links[edge]]:
        yield f"These directions were supplied, and not tested: {listed(known, write=str)}."
    shown = [edge for edge in links if edge.kind == "directed" and edge not in known]
    yield (
        f"Links found: {len(links)}. "
        f"The data show the direction of {listed(shown, write=str) or 'none'}."
    )
    if leaning := [edge for edge in links if edge.leans]:
        yield f"They only lean to {listed(leaning, write=str)}. {LEANS_KEY}"


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>\n" for text in texts if text)


def _plain(note: str) -> str:
    """Keep the sentences before any advice on Python."""
    sentences = re.split(r"(?<=\w\.) ", note)
    return " ".join(takewhile(lambda s: not _PYTHON.search(s), sentences))


def _answer(item: Any) -> str:
    if isinstance(item, pd.DataFrame | pd.Series):
        return _table(item.reset_index())
    title, *lines = str(item).split("\n")
    texts = [_plain(line) if line in getattr(item, "notes", ()) else line for line in lines]
    return f"<h3>{escape(title)}</h3>{_paragraphs(texts)}"


def _picture(result: Any) -> str:
    picture = io.BytesIO()
    with (
        plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}),  # the browser draws the text,
        warnings.catch_warnings(action="ignore"),  # so glyphs that matplotlib lacks do not matter
    ):
        figure = result.plot().figure
        figure.savefig(picture, format="svg", metadata={"Date": None}, bbox_inches="tight")
    plt.close(figure)
    svg = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="The graph of the links below" src="data:image/svg+xml;base64,{svg}">'


def _links(links: dict[Edge, str], results: Sequence[Any]) -> str:
    """List the links, and any others that at least half of the resamples have."""
    counts = Counter(pair for one in results for pair in set(map(_pair, one._edge_list())))
    missed = sorted(counts.keys() - map(_pair, links), key=str)
    why = "found in resamples, but not in the whole table"
    links = links | {pair: why for pair in missed if 2 * counts[pair] >= len(results)}
    table = pd.DataFrame({"Link": map(_in_words, links), "Reason": links.values()})
    if results:
        shares = [f"{counts[_pair(edge)] / len(results):.0%}" for edge in links]
        table[f"Share of {len(results)} resamples"] = shares
    return _table(table.loc[:, table.any()]) if links else ""


def _pair(edge: Edge) -> Edge:
    """Forget the kind of a link, and its direction unless time gives it."""
    a, b = edge[:2] if edge.lag else sorted(edge[:2], key=str)
    return Edge(a, b, "undirected", 0, edge.lag)


def _in_words(edge: Edge) -> str:
    words = _WORDS[kind_of(edge)].format(*edge)
    return f"{words}, at lag {edge.lag}" if edge.lag else words


def _checks(checks: Any) -> str:
    if not isinstance(checks, pd.DataFrame):
        return ""
    verdicts = checks.replace({"passed": {True: "passed", False: "FAILED"}})
    return _table(verdicts.rename(columns={"passed": "result"}))
