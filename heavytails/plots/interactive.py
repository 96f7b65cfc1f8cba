"""Line charts with sliders, which need neither a kernel nor a network."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .style import COLOURS


@dataclass(frozen=True, repr=False)
class Explorer:
    """A self-contained piece of HTML, which a notebook displays."""

    html: str
    description: str

    def __repr__(self) -> str:
        return f"<{self.description}>"

    def _repr_html_(self) -> str:
        return self.html


def sliders(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    sliders: Sequence[str],
    name: str,
    line: str | None = None,
    log_x: bool = False,
    shared_y: bool = True,
) -> Explorer:
    """Chart a tidy table, with a slider to choose the value of each of some columns.

    Parameters
    ----------
    table : DataFrame
        One row per point, for every setting of the sliders. Keep it to some thousands of rows.
    x, y : str
        The columns on the axes, whose names label them. If `x` holds text, the chart has bars.
    sliders : sequence of str
        Columns that each get a slider over their values.
    name : str
        An identifier that is unique on the page.
    line : str, optional
        A column with one value for each line, or each colour of bar.
    log_x : bool
        Use a logarithmic horizontal axis.
    shared_y : bool
        Keep the vertical axis fixed as the sliders move.

    Returns
    -------
    Explorer
        A chart that shows itself as the last value of a cell, and needs no kernel.

    Examples
    --------
    >>> table = pd.DataFrame({"x": [0, 1, 0, 1], "y": [0, 1, 0, 2], "slope": [1, 1, 2, 2]})
    >>> sliders(table, x="x", y="y", sliders=["slope"], name="lines")
    <Chart of y against x, with sliders for slope>
    """
    lines = table[line].map(str) if line else np.full(len(table), "")
    # A frame's key lists the step at which each slider stands, as in "0,2".
    steps = [table[key].factorize()[0] for key in sliders]
    frames: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for (*setting, curve), points in table[[x, y]].map(_short).groupby([*steps, lines], sort=False):
        frames[",".join(map(str, setting))][curve] = points.dropna().T.to_numpy().tolist()
    description = f"Chart of {y} against {x}, with sliders for {', '.join(sliders)}"
    spec = {
        "x": x,
        "y": y,
        "legend": line,
        "lines": list(dict.fromkeys(lines)),
        "sliders": [
            [key, [str(_short(v)) for v in table[key].dropna().unique()]] for key in sliders
        ],
        "frames": frames,
        "logX": log_x,
        "sharedY": shared_y,
        "colours": list(COLOURS.values()),
        "description": description,
    }
    script = Path(__file__).with_name("sliders.js").read_text(encoding="utf-8")
    data = escape(json.dumps(spec, separators=(",", ":"), allow_nan=False))
    html = (
        f'<div class="explorer tex2jax_ignore" id="explorer-{escape(name)}" data-spec="{data}">'
        "Run this cell to see the chart and its sliders.</div>"
        f"<script>{script}</script>"
    )
    return Explorer(html, description)


def _short(value: object) -> object:
    return float(f"{value:.4g}") if isinstance(value, float) else value
