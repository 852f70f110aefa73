"""What every rule runs. A script, so that it works in an environment that lacks the package."""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "holodepth", Path(__file__).with_name("__init__.py")
    )
    assert spec is not None and spec.loader is not None
    sys.modules["holodepth"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["holodepth"])
    importlib.import_module("holodepth.forks").hand_over()
    sys.exit(importlib.import_module("holodepth.jobs").main())
