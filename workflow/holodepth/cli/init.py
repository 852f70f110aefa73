"""`holodepth init`."""

import shutil
from argparse import Namespace

from holodepth.plan import PROJECT

TEMPLATES = {
    "config.yaml": "config.yaml",
    "samples.csv": "workflow/samples.csv",
    "profiles/slurm/profile.yaml": "workflow/profiles/slurm/profile.yaml",
}


def run(options: Namespace) -> int:
    for name, template in TEMPLATES.items():
        path = options.folder / name
        if path.exists():
            print(f"kept {path}")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROJECT / template, path)
        print(f"wrote {path}")
    return 0
