from holodepth.plan.claims import CLAIMS

CLAIM = f"{RESULTS}/claims/{{claim}}"


use rule tables as claim with:
    input:
        lambda wildcards: stores_in(plan.claim(wildcards.claim)),
    output:
        [f"{CLAIM}.{suffix}" for suffix in (*TABLE_SUFFIXES, "jpg")],
    log:
        f"{WORK}/logs/claims/{{claim}}.log",
    wildcard_constraints:
        claim="|".join(CLAIMS),
    params:
        job=settings.claim(plan),


for name in CLAIMS:

    rule:
        name:
            f"claim_{name}"
        input:
            expand(rules.claim.output, claim=name),


rule claims:
    input:
        expand(rules.claim.output, claim=CLAIMS),
