"""`python -m nigra.cli`, the same as the command `nigra`."""

from nigra.cli import main

raise SystemExit(main())
