"""Labelled matrices as heat maps."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import axes, label, write

_MOST_TICKS = 35
_MOST_NUMBERS = 12
_LUMINANCE = 0.3, 0.59, 0.11, 0  # of red, green, blue and opacity


def heatmap(
    matrix: pd.DataFrame,
    *,
    limits: tuple[float, float] = (0, 1),
    cmap: str = "Blues",
    colourbar: str | None = None,
    digits: int = 2,
    ax: Axes | None = None,
) -> Axes:
    """Draw a labelled matrix, with its numbers written in if it has at most 12 rows and columns.

    Parameters
    ----------
    matrix : DataFrame
        Missing entries are left blank. The names of its index and columns label the axes.
    limits : (float, float)
        The values at the two ends of the colour scale.
    cmap : str
        A matplotlib colour map.
    colourbar : str, optional
        The label of a colour bar. By default there is none.
    digits : int
        Decimal places of the numbers.
    ax : Axes, optional

    Returns
    -------
    Axes
        The axes that hold the matrix.
    """
    ax = axes(ax)
    values = matrix.to_numpy(float)
    image = ax.imshow(values, cmap, clim=limits, aspect="auto")
    for axis, names in zip((ax.yaxis, ax.xaxis), matrix.axes, strict=True):
        step = ceil(len(names) / _MOST_TICKS)
        axis.set_ticks(range(0, len(names), step), map(label, names[::step]))
        axis.set_tick_params(length=0, labelsize=7 if len(names) > 15 else 9)
        if names.name is not None:
            axis.set_label_text(label(names.name))
    if len(matrix.columns) * max(len(str(name)) for name in matrix) > 36:
        ax.tick_params("x", labelrotation=90)
    if max(values.shape) <= _MOST_NUMBERS:
        dark = image.to_rgba(values) @ _LUMINANCE < 0.5
        for i, j in np.argwhere(~np.isnan(values)):
            colour = "white" if dark[i, j] else "black"
            write(ax, (j, i), f"{values[i, j]:.{digits}f}", size=8, color=colour)
    ax.set_frame_on(False)
    if colourbar is not None:
        ax.figure.colorbar(image, ax=ax, label=colourbar)
    return ax
