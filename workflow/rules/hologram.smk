if plan.config["samples"]:

    rule read:
        output:
            directory(HOLOGRAM),
        log:
            f"{LOGS}/read.log",
        group:
            "cpu"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **resources.read(plan),
        params:
            job=settings.read(plan),
        shell:
            JOB

else:

    rule scene:
        output:
            directory(f"{WORK}/scenes/{{hologram}}.zarr"),
        log:
            f"{LOGS}/scene.log",
        group:
            "cpu"
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **resources.scene(plan),
        params:
            job=settings.scene(plan),
        shell:
            JOB

    rule simulate:
        input:
            rules.scene.output,
        output:
            directory(HOLOGRAM),
        log:
            f"{LOGS}/simulate.log",
        group:
            "cpu"
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **resources.simulate(plan),
        params:
            job=settings.simulate(plan),
        shell:
            JOB
