"""``python -m irislib`` is the ``irislib`` command."""

from irislib.cli import main

raise SystemExit(main())
