"""Real data sets, each with its credit and what is known of its causal graph.

A loader returns a `Dataset`, or raises `DownloadError` if it cannot get a file that it needs.

Five come from R packages of the course environment. The others are downloaded on first use, or
ahead of it by ``python -m heavytails.datasets``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
