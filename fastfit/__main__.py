"""``python -m fastfit``."""

import sys

from fastfit.cli import main

if __name__ == "__main__":
    sys.exit(main())
