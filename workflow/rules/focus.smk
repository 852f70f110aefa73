from holodepth.plan.failures import remove_half_deleted

VOLUME = f"{WORK}/volumes/{{hologram}}.zarr"

# A volume's job and its readers each hold a slot, and readers go first. So a new volume starts
# only while every live one has a reader running, and there are never more volumes than slots.
workflow.register_resource("volume_slots", VOLUME_SLOTS)
SLOT = int(plan.stores_volumes and not plan.config["volume"]["keep"])
if SLOT and workflow.is_main_process and not workflow.output_settings.dryrun:
    remove_half_deleted(Path(VOLUME).parent)


rule volume:
    input:
        HOLOGRAM,
    output:
        temp(directory(VOLUME)) if SLOT else directory(VOLUME),
    log:
        f"{LOGS}/volume.log",
    priority: 2
    group:
        CPU_GROUP
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **resources.volume(plan),
        volume_slots=SLOT,
    params:
        job=settings.volume(plan),
    shell:
        JOB


rule focus:
    input:
        VOLUME if plan.stores_volumes else HOLOGRAM,
    output:
        [directory(path) for path in plan.maps("{hologram}", *plan.focus_job_axes())],
    log:
        f"{LOGS}/{plan.focus_job_name()}.log",
    priority: 3
    group:
        CPU_GROUP
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **resources.focus(plan),
        volume_slots=SLOT,
    params:
        job=settings.focus(plan),
    shell:
        JOB
