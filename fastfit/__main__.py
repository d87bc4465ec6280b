"""``python -m fastfit``."""

import sys

from fastfit.cli import main

sys.exit(main())
