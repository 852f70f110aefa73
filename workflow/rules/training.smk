TRAINING = plan.config["training"]
SHARD = f"{WORK}/training/holograms-{{shard}}.npz"
LOOKS, PROPOSALS, SPOTS, DRAFTS = (
    f"{WORK}/training/{name}-{{shard}}.lessons"
    for name in ("looks", "proposals", "spots", "drafts")
)
# The refiner learns from what the scorers make of scenes that they have not seen.
SCORER_SHARDS = range(TRAINING["scorer_shards"])
REFINER_SHARDS = [SCORER_SHARDS.stop + shard for shard in range(TRAINING["refiner_shards"])]
SPOTTER_SHARDS, FILLER_SHARDS = (
    range(-(-TRAINING[lessons] // TRAINING["shard_size"]))
    for lessons in ("spotter_lessons", "filler_lessons")
)


rule training_holograms:
    output:
        SHARD,
    log:
        f"{WORK}/logs/training/holograms-{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.training(plan, shards=1, hours=0.2),
    params:
        job=settings.training("holograms", size=TRAINING["shard_size"]),
    shell:
        JOB


rule fit_scorer:
    input:
        expand(SHARD, shard=SCORER_SHARDS),
    output:
        f"{WORK}/training/scorer.safetensors",
    log:
        f"{WORK}/logs/training/scorer.log",
    conda:
        ENVIRONMENT
    threads: max(THREADS, 2)
    resources:
        **resources.training(plan, shards=len(SCORER_SHARDS), hours=6),
        gpu=GPUS,
    params:
        job=settings.training("scorer", steps=TRAINING["scorer_steps"], round="scorer"),
    shell:
        GPU_JOB


use rule fit_scorer as harden_scorer with:
    input:
        rules.fit_scorer.input,
        rules.fit_scorer.output,
    output:
        f"{WORK}/training/hardened.safetensors",
    log:
        f"{WORK}/logs/training/hardened.log",
    params:
        job=settings.training("scorer", steps=TRAINING["hard_steps"], round="hard"),


use rule fit_scorer as finish_scorer with:
    input:
        rules.harden_scorer.input,
        rules.harden_scorer.output,
    output:
        f"{WORK}/training/final.safetensors",
    log:
        f"{WORK}/logs/training/final.log",
    params:
        job=settings.training("scorer", steps=TRAINING["final_steps"], round="final"),


rule look_once:
    input:
        rules.finish_scorer.output,
        SHARD,
    output:
        LOOKS,
    log:
        f"{WORK}/logs/training/looks-{{shard}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources.training(plan, shards=4, hours=0.2),
    params:
        job=settings.training("prepare", round="second look", size=TRAINING["shard_size"]),
    shell:
        JOB


use rule fit_scorer as fit_second_look with:
    input:
        rules.finish_scorer.output,
        expand(LOOKS, shard=SCORER_SHARDS[: TRAINING["second_look_shards"]]),
    output:
        f"{WORK}/training/second-look.safetensors",
    log:
        f"{WORK}/logs/training/second-look.log",
    params:
        job=settings.training("second look", steps=TRAINING["second_look_steps"]),


use rule fit_scorer as broaden_scorer with:
    input:
        rules.finish_scorer.output,
    output:
        f"{WORK}/training/broad.safetensors",
    log:
        f"{WORK}/logs/training/broad.log",
    params:
        job=settings.training("scorer", steps=TRAINING["broad_steps"], round="broad"),


use rule fit_scorer as fit_blurred_look with:
    input:
        rules.finish_scorer.output,
        expand(SHARD, shard=SCORER_SHARDS[: TRAINING["blurred_look_shards"]]),
    output:
        f"{WORK}/training/blurred-look.safetensors",
    log:
        f"{WORK}/logs/training/blurred-look.log",
    params:
        job=settings.training(
            "blurred look", steps=TRAINING["blurred_look_steps"], round="blurred look"
        ),


use rule fit_scorer as finish_blurred_look with:
    input:
        rules.fit_blurred_look.output,
    output:
        f"{WORK}/training/blurred-final.safetensors",
    log:
        f"{WORK}/logs/training/blurred-final.log",
    params:
        job=settings.training(
            "blurred final", steps=TRAINING["blurred_final_steps"], round="blurred look"
        ),


SCORERS = [
    *rules.broaden_scorer.output,
    *rules.fit_second_look.output,
    *rules.finish_blurred_look.output,
]


use rule look_once as propose with:
    input:
        SCORERS,
        SHARD,
    output:
        PROPOSALS,
    log:
        f"{WORK}/logs/training/proposals-{{shard}}.log",
    params:
        job=settings.training("prepare", round="refiner", size=TRAINING["shard_size"] * 3 // 2),


rule fit_refiner:
    input:
        expand(PROPOSALS, shard=REFINER_SHARDS),
    output:
        f"{WORK}/training/refiner.safetensors",
    log:
        f"{WORK}/logs/training/refiner.log",
    conda:
        ENVIRONMENT
    threads: max(THREADS, 2)
    resources:
        **resources.training(plan, shards=3 * len(REFINER_SHARDS), hours=2),
        gpu=GPUS,
    params:
        job=settings.training("refiner", steps=TRAINING["refiner_steps"], round="refiner"),
    shell:
        GPU_JOB


use rule look_once as propose_spots with:
    input:
        SCORERS,
    output:
        SPOTS,
    log:
        f"{WORK}/logs/training/spots-{{shard}}.log",
    params:
        job=settings.training("prepare", round="spotter", size=TRAINING["shard_size"]),


use rule fit_refiner as fit_spotter with:
    input:
        rules.fit_refiner.output,
        expand(SPOTS, shard=SPOTTER_SHARDS),
    output:
        f"{WORK}/training/spotter.safetensors",
    log:
        f"{WORK}/logs/training/spotter.log",
    resources:
        **resources.training(plan, shards=4, hours=2),
        gpu=GPUS,
    params:
        job=settings.training("spotter", steps=TRAINING["spotter_steps"]),


use rule look_once as draft with:
    input:
        SCORERS,
        rules.fit_refiner.output,
        rules.fit_spotter.output,
    output:
        DRAFTS,
    log:
        f"{WORK}/logs/training/drafts-{{shard}}.log",
    params:
        job=settings.training("prepare", round="filler", size=TRAINING["shard_size"]),


use rule fit_refiner as fit_filler with:
    input:
        expand(DRAFTS, shard=FILLER_SHARDS),
    output:
        f"{WORK}/training/filler.safetensors",
    log:
        f"{WORK}/logs/training/filler.log",
    resources:
        **resources.training(plan, shards=len(FILLER_SHARDS), hours=2),
        gpu=GPUS,
    params:
        job=settings.training("filler", steps=TRAINING["filler_steps"]),
