"""The browser's edition of a chapter that needs more than a browser has."""

import inspect

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import heavytails as ht
from heavytails.datasets import r_packages
from tools.lite.packages import _own_files
from tools.lite.site import for_browser


def chapter(*sources):
    return new_notebook(cells=[new_markdown_cell("# Title\n\nText."), *map(new_code_cell, sources)])


def test_only_the_cells_that_rest_on_a_missing_library_become_records(monkeypatch):
    monkeypatch.setenv("HEAVYTAILS_REPOSITORY", "https://github.com/owner/name")
    cells = {
        "import numpy as np\nfrom causallearn.search import fci": "code",
        "def search(x):\n    return fci(x)": "markdown",
        "found = search(1)": "markdown",
        "x = np.ones(3)": "code",
        "print(found)": "markdown",
        "found = x.sum()": "code",
        "found": "code",
        "ht.r.fit_gpd(x)": "markdown",
    }
    notebook = chapter(*cells)
    notebook.cells[-1].outputs = [new_output("stream", name="stdout", text="0.25\n")]
    title, *shown = for_browser(notebook, "own.ipynb").cells
    assert [cell.cell_type for cell in shown] == list(cells.values())
    assert "\nfrom causallearn" not in shown[0].source
    assert shown[-1].source.endswith("ht.r.fit_gpd(x)\n```\n\n```text\n0.25\n```")
    assert "need R and causal-learn" in title.source
    assert "mybinder.org/v2/gh/owner/name/" in title.source


def test_a_long_study_is_cut_short_and_says_so():
    notebook = chapter("import math\n\nREPETITIONS = 200  # as published", "print(REPETITIONS)")
    title, setting, use = for_browser(notebook, "own.ipynb").cells
    assert setting.source == "import math\n\nREPETITIONS = 20  # for a browser"
    assert use.source == "print(REPETITIONS)"
    assert "`REPETITIONS` is 20 here" in title.source
    assert "200" in notebook.cells[1].source


def test_any_other_chapter_stays_as_it_is():
    notebook = chapter("import heavytails as ht", 'ht.r.dataset("evd", "fox")')
    assert for_browser(notebook, "own.ipynb") == notebook


def test_the_browser_has_every_table_that_a_data_set_takes_from_r(monkeypatch):
    asked = set()

    def dataset(package, name):
        asked.add(f"heavytails/r/tables/{package}.{name}.json")
        return ht.r.dataset(package, name)

    monkeypatch.setattr(r_packages, "dataset", dataset)
    for _, load in inspect.getmembers(r_packages, inspect.isfunction):
        if load.__module__ == r_packages.__name__:
            load()
    assert asked
    assert asked <= set(_own_files(code=""))
