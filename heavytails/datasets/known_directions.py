"""Real tables in which the directions are known, for scoring methods."""

import numpy as np
import pandas as pd

from .._core.options import check_choice
from .._core.support import progress
from .dataset import CATALOGUE, Dataset, described
from .downloads import FILES, download

TIERED_TABLES = tuple(CATALOGUE["tiered"])


def tiered_table(name: str) -> Dataset:
    """Load one of seven tables with `tiers`: no column causes one of an earlier tier.

    The tiers are model-labelled, and narrow the source's own knowledge files where it has any.
    They need not cover all columns. Galton's families, and the regions and dates of the forest
    fires, are in the index.

    Parameters
    ----------
    name : {"abalone", "airfoil", "forest_fires", "auto_mpg", "galton", "pima", "wine"}
        `TIERED_TABLES` lists them.

    Returns
    -------
    Dataset
        The table, with its ``tiers``.
    """
    check_choice("name", name, TIERED_TABLES)
    entry = CATALOGUE["tiered"][name]
    data = pd.read_csv(download(entry["file"]), sep="\t", index_col=entry.get("index"))
    if name == "forest_fires":
        dates = pd.to_datetime({part: data.pop(part) for part in ("year", "month", "day")})
        data = data.set_index(["Region", dates.rename("date")])
    return Dataset(
        data=data,
        tiers=tuple(map(tuple, entry["tiers"])),
        about=f"{entry['about']} The tiers are model-labelled.",
        credit="From the repository cmu-phil/example-causal-datasets (CC0), where the readme.txt "
        "of each folder names the source.",
    )


def tuebingen() -> dict[int, Dataset]:
    """Load the 99 Tübingen pairs of single continuous variables, by their numbers.

    The columns ``x`` and ``y`` are in the order of the file, and `truth` says which is the cause.
    Related pairs share their `weight`, so report weighted accuracy. It downloads 100 files.

    Returns
    -------
    dict of int to Dataset
        Each pair under its number in the collection.
    """
    listing = np.loadtxt(download("tuebingen/pairmeta.txt")).tolist()
    pairs = {}
    for number, (_, cause, *_, weight) in enumerate(progress(listing, "Tübingen pairs"), start=1):
        if (file := f"tuebingen/pair{number:04}.txt") in FILES:
            pairs[number] = described(
                pd.DataFrame(np.loadtxt(download(file), usecols=(0, 1)), columns=["x", "y"]),
                edges=[("x", "y") if cause == 1 else ("y", "x")],
                weight=weight,
                about=f"Pair {number} of the Tübingen cause-effect pairs.",
                credit="Mooij, Peters, Janzing, Zscheischler and Schölkopf (2016), JMLR 17(32), "
                "who labelled the pairs; from the repository AlexImmer/loci.",
            )
    return pairs
