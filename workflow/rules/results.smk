from holodepth.plan.failures import report_failures


rule export:
    input:
        plan.depth("{hologram}", "{method}"),
    output:
        plan.depth("{hologram}", "{method}", "{suffix,npz|tif|ply|png}"),
    log:
        f"{LOGS}/{{method}}-{{suffix}}.log",
    group:
        RESULTS_GROUP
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
        plan.record("{hologram}", "{digest}"),
    log:
        f"{LOGS}/metrics-{{digest}}.log",
    priority: 4
    group:
        RESULTS_GROUP
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.metrics(plan),
    params:
        job=provenance.metrics_job(),
    shell:
        JOB


rule tables:
    input:
        [provenance.record(hologram) for hologram in plan.samples],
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
        job=settings.summary(plan, "tables"),
    shell:
        RUN


localrules:  # a rule made with `use` does not inherit this
    report_page,
    gallery,


use rule tables as report_page with:
    input:
        plan.tables_complete,
    output:
        f"{RESULTS}/report.html",
    log:
        f"{WORK}/logs/report.log",
    params:
        job=settings.summary(plan, "report"),


use rule tables as gallery with:
    input:
        stores_in(plan.gallery()),
    output:
        f"{RESULTS}/depth_maps.png",
    log:
        f"{WORK}/logs/gallery.log",
    priority: 4
    params:
        job=settings.gallery(plan),


# With no inputs, it computes no hologram; with no outputs, it always runs.
rule tabulate:
    log:
        f"{WORK}/logs/tabulate.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=settings.summary(plan, "tabulate"),
    shell:
        RUN


onerror:
    report_failures(plan, workflow.dag.needrun_jobs())
