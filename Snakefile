# scene → hologram → volume → focus → fusion → metrics → tables and figures


include: "workflow/rules/common.smk"
include: "workflow/rules/hologram.smk"
include: "workflow/rules/focus.smk"
include: "workflow/rules/fusion.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/sparse.smk"


rule all:
    default_target: True
    input:
        rules.tables.output,
        rules.report_page.output,
        rules.gallery.output,
        DEPTHS if plan.config["samples"] else [],
        plan.exports(),


rule holograms:
    input:
        expand(HOLOGRAM, hologram=plan.samples),


rule maps:
    input:
        expand(MAPS, hologram=plan.samples),


rule depths:
    input:
        DEPTHS,


rule records:
    input:
        rules.tables.input,


rule train:
    input:
        rules.pack_weights.output,
