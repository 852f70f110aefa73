# A scorer, a refiner and a spotter learn blurred points and wires. Then all networks are packed.
SPARSE_PROPOSALS = f"{WORK}/training/sparse-{{shard}}.lessons"
SPARSE_SHARDS = range(-(-TRAINING["sparse_lessons"] // TRAINING["shard_size"]))


use rule fit_scorer as fit_sparse_scorer with:
    input:
        rules.broaden_scorer.output,
    output:
        f"{WORK}/training/sparse-scorer.safetensors",
    log:
        f"{WORK}/logs/training/sparse-scorer.log",
    params:
        job=settings.training("scorer", steps=TRAINING["sparse_scorer_steps"], round="sparse"),


use rule look_once as propose_sparse with:
    input:
        rules.fit_sparse_scorer.output,
    output:
        SPARSE_PROPOSALS,
    log:
        f"{WORK}/logs/training/sparse-{{shard}}.log",
    params:
        job=settings.training("prepare", round="sparse", size=TRAINING["shard_size"]),


use rule fit_refiner as fit_sparse_refiner with:
    input:
        rules.fit_refiner.output,
        expand(SPARSE_PROPOSALS, shard=SPARSE_SHARDS),
    output:
        f"{WORK}/training/sparse-refiner.safetensors",
    log:
        f"{WORK}/logs/training/sparse-refiner.log",
    params:
        job=settings.training("refiner", steps=TRAINING["sparse_refiner_steps"], round="sparse"),


use rule fit_refiner as fit_sparse_spotter with:
    input:
        rules.fit_sparse_refiner.output,
        expand(SPARSE_PROPOSALS, shard=SPARSE_SHARDS),
    output:
        f"{WORK}/training/sparse-spotter.safetensors",
    log:
        f"{WORK}/logs/training/sparse-spotter.log",
    params:
        job=settings.training("spotter", steps=TRAINING["spotter_steps"]),


use rule look_once as pack_weights with:
    input:
        rules.draft.input,
        rules.fit_filler.output,
        rules.fit_sparse_scorer.output,
        rules.fit_sparse_refiner.output,
        rules.fit_sparse_spotter.output,
    output:
        f"{RESULTS}/weights.safetensors",
    log:
        f"{WORK}/logs/training/pack.log",
    params:
        job=settings.training("pack"),
