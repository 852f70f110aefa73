"""All that a hologram's errors depend on. Its digest is in the name of the hologram's record.

So a record that is checked out without the stores behind it is kept while it is current, and
made again when it is not.
"""

import functools
import json
from types import SimpleNamespace
from typing import Any

from holodepth.plan import settings
from holodepth.plan.fingerprints import code, digest
from holodepth.plan.layout import Plan


class Provenance:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._stages = (
            {"read": settings.read(plan)}
            if plan.config["samples"]
            else {"scene": settings.scene(plan), "simulate": settings.simulate(plan)}
        )
        self._stages["focus"] = settings.focus(plan)
        fusions = {"median": settings.median, "learned": settings.learned}
        for method in plan.methods:
            self._stages[method] = fusions.get(method, settings.dip)(plan)
        self.of = functools.cache(self._of)

    def _of(self, hologram: str) -> dict[str, Any]:
        """Each stage's settings, and the digest of its code."""
        jobs = {
            stage: json.loads(for_job(SimpleNamespace(hologram=hologram, method=stage)))
            for stage, for_job in self._stages.items()
        }
        jobs["focus"] |= {"measures": self._plan.measures, "patches": self._plan.patches}
        codes = {stage: job.pop("code") for stage, job in jobs.items()}
        return {"settings": jobs, "code": codes | {"metrics": code(".jobs.metrics")}}

    def record(self, hologram: str) -> str:
        made_by = digest(json.dumps(self.of(hologram), sort_keys=True).encode())[:8]
        return self._plan.record(hologram, made_by)

    def metrics_job(self) -> settings.ForJob:
        plan = self._plan

        def for_job(wildcards: Any) -> str:
            names = {stage: [stage] for stage in self._stages} | {"focus": plan.focus_logs()}
            logs = {
                stage: [f"{plan.logs(wildcards.hologram)}/{name}.log" for name in some]
                for stage, some in names.items()
            }
            return settings.job(
                "metrics",
                planes=plan.plane_count(wildcards.hologram),
                provenance=self.of(wildcards.hologram),
                logs=list(logs.items()),
            )

        return for_job
