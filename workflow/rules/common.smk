import os
import re
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

import holodepth
from holodepth.errors import InputError
from holodepth.plan import resources, settings
from holodepth.plan.layout import Plan

if Path("config.yaml").exists():

    configfile: "config.yaml"


try:
    plan = Plan.checked(config)
    VOLUME_SLOTS = resources.volume_slots(plan)
except InputError as error:
    raise WorkflowError(str(error)) from None

# Through the environment, so that moving the installation does not count as changed code.
os.environ["HOLODEPTH_JOB"] = str(Path(holodepth.__file__).with_name("job.py"))
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
RUN = 'exec >{log:q} 2>&1; python -P "$HOLODEPTH_JOB" {params.job:q} -o {output:q}'
JOB = RUN + " -i {input:q}"
GPU_JOB = JOB + " --gpus {resources.gpu}"

ENVIRONMENT = "../../envs/holodepth.yaml"
THREADS = plan.config["jobs"]["threads"]
GPUS = int(plan.config["jobs"]["device"] == "auto")

WORK, RESULTS = plan.work, plan.results
HOLOGRAM = plan.hologram("{hologram}")
MAPS = plan.maps("{hologram}")
LOGS = plan.logs("{hologram}")


wildcard_constraints:
    hologram=r"[\w-]+",
    measure=r"\w+",
    patch=r"\d+",
    shard=r"\d+",
