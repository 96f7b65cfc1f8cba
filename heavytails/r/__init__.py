"""R as an independent witness: thin calls to R packages, in this package's types.

evd, extRemes, dagitty, bnlearn and fastICA come with the course environment, and always run
live. pcalg, causalXtreme, highDLingam and ngBap run live where they are installed. Elsewhere a
call on one of the `example` inputs returns what the real package answered to that same call, if
it was recorded, and any other call raises `MissingRError`. Every answer has a ``source`` that
says which package gave it, and whether live or from a record.

Only numbers and options travel to R, as values. Column names stay in Python.

Examples
--------
>>> import heavytails as ht
>>> found = ht.r.pc(ht.r.example("gauss8"))
>>> len(found.edges), found.source.package
(9, 'pcalg')
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
