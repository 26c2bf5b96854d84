"""``python -m roc_opt`` is the ``roc-opt`` command."""

import sys

from roc_opt.cli import main

if __name__ == "__main__":
    sys.exit(main())
