"""The best ROC curve that a model class can reach, and the rules on it.

The public names are listed in ``__init__.pyi`` and load on first use.
"""

import lazy_loader

from roc_opt.migration import paths as _old_paths
from roc_opt.version import __version__ as __version__

_old_paths.install()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
