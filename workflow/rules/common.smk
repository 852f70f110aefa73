import os
import re
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

import holodepth
from holodepth.compute.process import tune_process
from holodepth.errors import InputError
from holodepth.plan import LOCAL_RUN, resources, settings
from holodepth.plan.layout import TABLE_SUFFIXES, Plan, stores_in
from holodepth.plan.provenance import Provenance

tune_process()

if Path("config.yaml").exists():

    configfile: "config.yaml"


try:
    plan = Plan.checked(config)
    provenance = Provenance(plan)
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
# A local run ignores groups, but would still take the time to plan them.
CPU_GROUP, RESULTS_GROUP = (None, None) if LOCAL_RUN in os.environ else ("cpu", "results")
GPUS = int(plan.config["jobs"]["device"] == "auto")

WORK, RESULTS = plan.work, plan.results
HOLOGRAM = plan.hologram("{hologram}")
MAPS = plan.maps("{hologram}")
DEPTHS = [plan.depth(hologram, method) for hologram in plan.samples for method in plan.methods]
LOGS = plan.logs("{hologram}")


onstart:
    # Snakemake's default limit, 100 jobs a second, guards nothing in a local run. But it starts an
    # endless timer for each finished job, and a few thousand of those take up a whole core.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if LOCAL_RUN in os.environ and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


wildcard_constraints:
    hologram=r"[\w-]+",
    digest=r"[0-9a-f]+",
    measure=r"\w+",
    patch=r"\d+",
    shard=r"\d+",
