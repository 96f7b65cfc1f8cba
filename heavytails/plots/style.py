"""The look that the book's figures share."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.text import Text
from numpy.typing import ArrayLike

#: Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#222222",
    "grey": "#999999",
}
GUIDE: dict[str, Any] = {"color": COLOURS["grey"], "linewidth": 1}  # for lines of reference


def use_style() -> None:
    """Give every later matplotlib figure the book's colours, sizes and fonts."""
    plt.style.use(Path(__file__).with_name("book.mplstyle"))


def axes(ax: Axes | None, size: ArrayLike | None = None) -> Axes:
    """Return the user's axes, or those of a new figure."""
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def band(
    ax: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any
) -> None:
    """Draw a curve, and shade its intervals in the same colour."""
    (line,) = ax.plot(x, y, **style)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)


def finish(ax: Axes, **properties: Any) -> Axes:
    """Set the axes' labels and scales, and give the lines that have names a legend."""
    ax.set(**properties)
    # Left to itself, the legend would drop every name that begins with an underscore.
    if named := [line for line in ax.lines if not str(line.get_label()).startswith("_child")]:
        ax.legend(handles=named, markerscale=1.5)
    return ax


def write(ax: Axes, at: Any, text: str, **style: Any) -> Text:
    """Centre a text on a point."""
    return ax.text(*at, s=text, ha="center", va="center", in_layout=False, **style)  # type: ignore[misc]


def label(name: object) -> str:
    """Write a column name so that matplotlib shows its dollar signs instead of a formula."""
    return str(name).replace("$", r"\$")
