# scene → hologram → volume → focus → fusion → metrics → tables and figures


include: "workflow/rules/common.smk"
include: "workflow/rules/hologram.smk"
include: "workflow/rules/focus.smk"
include: "workflow/rules/fusion.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/training.smk"


rule all:
    default_target: True
    input:
        rules.tables.output,
        rules.gallery.output,
        plan.exports(),


rule holograms:
    input:
        expand(HOLOGRAM, hologram=plan.samples),


rule maps:
    input:
        expand(MAPS, hologram=plan.samples),


rule train:
    input:
        rules.fit_refiner.output,
