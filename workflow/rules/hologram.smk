# Holograms start in the order listed, view by view, and later stages go first. So a run that stops
# early has finished most of what it began, evenly across the categories.
PLACES = {hologram: place for place, hologram in enumerate(plan.samples)}


def turn(wildcards):
    return 1 - PLACES[wildcards.hologram] / len(PLACES)


if plan.config["samples"]:

    rule read:
        output:
            directory(HOLOGRAM),
        log:
            f"{LOGS}/read.log",
        priority: turn
        group:
            CPU_GROUP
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
        priority: turn
        group:
            CPU_GROUP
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
        priority: 2
        group:
            CPU_GROUP
        conda:
            ENVIRONMENT
        threads: THREADS
        resources:
            **resources.simulate(plan),
        params:
            job=settings.simulate(plan),
        shell:
            JOB
