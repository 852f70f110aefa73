rule median:
    input:
        HOLOGRAM,
        plan.telling_maps("{hologram}"),
    output:
        directory(plan.depth("{hologram}", "median")),
    log:
        f"{LOGS}/median.log",
    priority: 3
    group:
        CPU_GROUP
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **resources.median(plan),
    params:
        job=settings.median(plan),
    shell:
        JOB


rule dip:
    input:
        HOLOGRAM,
        plan.telling_maps("{hologram}"),
    output:
        directory(plan.depth("{hologram}", "{method}")),
    log:
        f"{LOGS}/{{method}}.log",
    wildcard_constraints:
        method="|".join(map(re.escape, plan.fits)),
    priority: 3
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **resources.dip(plan),
        gpu=GPUS,
    params:
        job=settings.dip(plan),
    shell:
        GPU_JOB


rule learned:
    input:
        HOLOGRAM,
    output:
        directory(plan.depth("{hologram}", "learned")),
    log:
        f"{LOGS}/learned.log",
    priority: 3
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        **resources.learned(plan),
        gpu=GPUS,
    params:
        job=settings.learned(plan),
    shell:
        GPU_JOB
