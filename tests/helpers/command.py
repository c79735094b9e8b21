"""The environment in which tests run the command `nigra` of this checkout."""

import os
import sys
from pathlib import Path

from tests.helpers.project import ROOT

NIGRA = Path(sys.executable).with_name("nigra")
ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(ROOT / "workflow"),
    "PATH": f"{NIGRA.parent}{os.pathsep}{os.environ['PATH']}",
}
