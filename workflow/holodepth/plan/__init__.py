"""What the Snakefile needs to know. Every cluster job parses it, so imports here stay light."""

from pathlib import Path

LOCAL_RUN = "HOLODEPTH_LOCAL"  # set in the environment when no job will go to a cluster

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it around the package.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
