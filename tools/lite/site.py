"""Build the JupyterLite site, and join it to the book."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from .. import ROOT
from ..book import launch_settings
from ..lab.start import start_page
from ..notebooks import NOTEBOOKS, code_cells
from . import WORK
from .needs import code, needs, with_records
from .packages import LOCK, makers_address, write_lock

_LAB_SETTINGS = ROOT / "tools" / "lab" / "config" / "labconfig" / "default_setting_overrides.json"
_KERNEL = "@jupyterlite/pyodide-kernel-extension"
# JupyterLab's two minutes would lose work to a reload. At two seconds, a busy computer began one
# save before the last had ended, and reported a conflict.
_SAVE_SECONDS = 10
# A chapter with a long study names its size so. A browser has one core, and a slow one.
_REPETITIONS = re.compile(r"^REPETITIONS = \d+.*", re.MULTILINE)
_FEW = 20
_KEEPING = """

Python runs in your browser, and takes a moment to start. Your work is saved in this browser alone,
so keep what matters with **File → Download**. To work on a class's handout, drag its notebook and
its data into the list of files. Delete a notebook to get the book's copy back."""
_TOOLBAR = re.compile(r'(<div class="article-header-buttons">)(<a id="in-browser".*?</a>)?')
_BUTTON = (
    '<a id="in-browser" class="btn btn-sm" href="{address}" target="_blank" '
    'title="Run in your browser" aria-label="Run in your browser">'
    '<span class="btn__icon-container"><i class="fas fa-play"></i></span>'
    '<span class="btn__text-container d-none d-sm-inline">Run</span></a>'
)


def notebook_names() -> list[str]:
    paths = [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("assignments/*.ipynb")]
    return sorted(path.relative_to(NOTEBOOKS).as_posix() for path in paths)


def build(site: Path) -> None:
    """Write the site into a folder, which any static server can publish under any path."""
    shutil.rmtree(site, ignore_errors=True)
    notebooks = {name: nbformat.read(NOTEBOOKS / name, as_version=4) for name in notebook_names()}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        shutil.copytree(NOTEBOOKS, source / "files", ignore=shutil.ignore_patterns(".*"))
        (source / "files" / "README.md").write_text(start_page(_KEEPING), encoding="utf-8")
        for name, notebook in notebooks.items():
            nbformat.write(for_browser(notebook, name), source / "files" / name)
        for name, content in _configuration().items():
            (source / name).write_text(json.dumps(content))
        command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", str(site)]
        environment = os.environ | {"PYTHONPATH": str(WORK / "tools")}
        done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    write_lock(site, "\n".join(map(code, notebooks.values())))


def for_browser(notebook: NotebookNode, name: str) -> NotebookNode:
    """Under the title of a chapter that cannot run whole, say so, and say where it can."""
    if lacking := needs(notebook):
        notebook = with_records(notebook)
        _add_notice(
            notebook,
            f"**Some cells of this chapter need {' and '.join(lacking)}, which this site does not "
            f"have.** They show their recorded results. To run them too, work {_elsewhere(name)}.",
        )
    if _REPETITIONS.search(code(notebook)):
        notebook = deepcopy(notebook)
        for cell in code_cells(notebook):
            cell.source = _REPETITIONS.sub(f"REPETITIONS = {_FEW}  # for a browser", cell.source)
        _add_notice(
            notebook,
            f"**The whole study is too slow for a browser, so `REPETITIONS` is {_FEW} here.** The "
            "text and the stored results are those of the whole study, and your own numbers will "
            f"be noisier. To run it whole, work {_elsewhere(name)}.",
        )
    return notebook


def _add_notice(notebook: NotebookNode, notice: str) -> None:
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0] = new_markdown_cell(f"{title}\n\n> {notice}\n{rest}", id="text-0-1")


def _elsewhere(name: str) -> str:
    installed = "[on your own computer](manual/install.md)"
    repository = launch_settings()["repository"]
    if not repository["url"]:
        return installed
    binder = repository["url"].replace("https://github.com", "https://mybinder.org/v2/gh")
    address = f"{binder}/{repository['branch']}?urlpath=lab/tree/notebooks/{name}"
    return f"[on Binder]({address}) or {installed}"


def _configuration() -> dict[str, dict]:
    settings = json.loads(_LAB_SETTINGS.read_text())
    del settings["@jupyterlab/apputils-extension:notification"]  # which needs a server
    settings["@jupyterlab/docmanager-extension:plugin"]["autosaveInterval"] = _SAVE_SECONDS
    kernel = {
        "pyodideUrl": f"{makers_address()}pyodide.mjs",
        "loadPyodideOptions": {"lockFileURL": LOCK},
    }
    builder = {
        "apps": ["lab"],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "ignore_sys_prefix": True,  # the course environment's extensions need a server
        "federated_extensions": [str(WORK / "tools/share/jupyter/labextensions" / _KERNEL)],
    }
    page = {
        "appName": "heavytails",
        "exposeAppInBrowser": True,  # so that the checks can open many chapters in one kernel
        "litePluginSettings": {f"{_KERNEL}:kernel": kernel},
    }
    return {
        "overrides.json": settings,
        "jupyter_lite_config.json": {"LiteBuildConfig": builder},
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": page},
    }


def add_buttons(book: Path) -> None:
    """Lead each notebook's page to the site in `book`/lite. A book without the site has none."""
    for name in notebook_names():
        page = (book / "notebooks" / name).with_suffix(".html")
        address = f"{'../' * (name.count('/') + 1)}lite/lab/index.html?path={name}"
        text = page.read_text(encoding="utf-8") if page.exists() else ""
        text, found = _TOOLBAR.subn(rf"\1{_BUTTON.format(address=address)}", text)
        if not found:
            raise SystemExit(f"{page} is missing, or has no toolbar. Run `make book` first.")
        page.write_text(text, encoding="utf-8")
