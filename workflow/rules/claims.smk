CLAIM = f"{RESULTS}/claims/{{claim}}"


localrules:
    claim,


use rule tables as claim with:
    input:
        lambda wildcards: stores_in(plan.claim(wildcards.claim)),
    output:
        [f"{CLAIM}.{suffix}" for suffix in ("jpg", *TABLE_SUFFIXES)],
        # A checkout has the published tables, which may be of other settings.
        touch(f"{WORK}/claims/{{claim}}.complete"),
    log:
        f"{WORK}/logs/claims/{{claim}}.log",
    wildcard_constraints:
        claim="|".join(plan.claims),
    priority: 4
    params:
        job=settings.claim(plan),


for name in plan.claims:

    rule:
        name:
            f"claim_{name}"
        input:
            expand(rules.claim.output, claim=name),


rule claims:
    input:
        expand(rules.claim.output, claim=plan.claims),
