"""Entry point of ``python -m pyela``."""

import sys

from pyela.cli import main

sys.exit(main())
