from holodepth.plan.failures import report_failures


rule export:
    input:
        plan.depth("{hologram}", "{method}"),
    output:
        plan.depth("{hologram}", "{method}", "{suffix,npz|tif|ply|png}"),
    log:
        f"{LOGS}/{{method}}-{{suffix}}.log",
    group:
        "results"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.export(plan),
    params:
        job=settings.export(),
    shell:
        JOB


rule metrics:
    input:
        HOLOGRAM,
        MAPS,
        [plan.depth("{hologram}", method) for method in plan.methods],
    output:
        plan.metrics("{hologram}"),
    log:
        f"{LOGS}/metrics.log",
    priority: 2
    group:
        "results"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.metrics(plan),
    params:
        job=settings.metrics(plan),
    shell:
        JOB


rule tables:
    input:
        [plan.metrics(hologram) for hologram in plan.samples],
    output:
        plan.tables(),
        touch(plan.tables_complete),
    log:
        f"{WORK}/logs/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.SMALL,
    params:
        job=settings.tables(plan),
    shell:
        RUN


rule gallery:
    input:
        [plan.hologram(hologram) for hologram in plan.shown()],
        [path for hologram in plan.shown() for path in plan.pictured(hologram).values()],
    output:
        f"{RESULTS}/depth_maps.png",
    log:
        f"{WORK}/logs/gallery.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.SMALL,
    params:
        job=settings.gallery(plan),
    shell:
        RUN


onerror:
    report_failures(plan, workflow.dag.needrun_jobs())
