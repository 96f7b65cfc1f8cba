"""Public files, pinned by commit and checked by hash.

Most providers state no terms for passing them on, so the package holds only their addresses.
A line of ``registry.txt`` gives a file's place in the cache, its SHA-256 and its path on GitHub.
"""

import os
from pathlib import Path
from typing import NamedTuple

import pooch

from .._core.options import check_choice

_PATIENCE = 30  # seconds without a byte from the server


class Source(NamedTuple):
    """Where a file is, and what it must contain."""

    url: str
    sha256: str


_REGISTRY = Path(__file__).with_name("registry.txt").read_text("utf-8")
FILES = {
    name: Source(f"https://raw.githubusercontent.com/{path}", sha256)
    for name, sha256, path in map(str.split, _REGISTRY.splitlines())
}


class DownloadError(OSError):
    """A data file is not in the cache, and an intact copy could not be put there."""


def cache_folder() -> Path:
    """Return the folder that ``HEAVYTAILS_DATA`` names, or else one in the user's cache.

    A folder that already holds the files may be read-only.

    Returns
    -------
    pathlib.Path
        Where downloads are kept.
    """
    return Path(os.environ.get("HEAVYTAILS_DATA") or pooch.os_cache("heavytails")).expanduser()


def absent() -> list[str]:
    """List the files that are missing from the cache or damaged.

    It never uses the network.

    Returns
    -------
    list of str
        Their names, as `download` takes them.
    """
    return [
        name
        for name, source in FILES.items()
        if not (path := cache_folder() / name).is_file() or pooch.file_hash(path) != source.sha256
    ]


def download(name: str) -> Path:
    """Return the path of an intact copy of a file, and fetch it first if the cache has none.

    Parameters
    ----------
    name : str
        Its place in the cache, such as "danube.rda" or "tuebingen/pair0001.txt".

    Returns
    -------
    pathlib.Path
        The file in the cache.

    Raises
    ------
    DownloadError
        If the server cannot be reached, the folder cannot be written, or what arrives has the
        wrong hash. No part of a failed download is kept.
    """
    check_choice("name", name, FILES)
    url, sha256 = FILES[name]
    folder = cache_folder()
    downloader = pooch.HTTPDownloader(timeout=_PATIENCE)
    try:
        return Path(pooch.retrieve(url, sha256, name, folder, downloader=downloader))
    except (OSError, ValueError) as error:
        raise DownloadError(
            f"There is no intact {name} in {folder}, and none could be put there. Run "
            f"`python -m heavytails.datasets` when you are online, or save {url} yourself and "
            f"set HEAVYTAILS_DATA to the folder that holds it. The cause: {error}"
        ) from error
