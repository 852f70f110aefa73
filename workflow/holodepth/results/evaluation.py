"""The records of a run's holograms, gathered into frames."""

from pathlib import Path

import pandas as pd

from holodepth.plan.layout import Plan
from holodepth.plan.provenance import Provenance
from holodepth.results.metrics import COLUMNS
from holodepth.results.records import Record, read_record


def _about(record: Record, path: Path) -> dict[str, str]:
    hardware = sorted({job["hardware"] for job in record["jobs"].values()})
    return {
        "status": "measured" if record["errors"] else "no true depth",
        "record": path.name,
        "holodepth": record["holodepth"],
        "hardware": "; ".join(hardware),
    }


class Evaluation:
    """A record counts if it was made with the plan's settings, by whichever version."""

    def __init__(self, plan: Plan, failures: dict[str, str]) -> None:
        self.plan, provenance = plan, Provenance(plan)
        errors, holograms, jobs = [], [], []
        on_disk = Path(plan.record("*", "*"))
        kept = {path.name.partition(".")[0]: path for path in on_disk.parent.glob(on_disk.name)}
        for hologram, sample in plan.samples.items():
            current = Path(provenance.record(hologram))
            path = current if current.exists() else kept.get(hologram)
            if hologram in failures:
                about = {"status": f"failed: {failures[hologram]}"}
            elif path is None:
                about = {"status": "not run"}
            elif (record := read_record(path))["settings"] != provenance.of(hologram)["settings"]:
                about = {"status": "run with other settings"}
            else:
                about = _about(record, path)
                names = {"hologram": sample.name, "category": sample.category}
                errors += [
                    names | dict(zip(record["columns"], row, strict=True))
                    for row in record["errors"]
                ]
                jobs += [job | {"stage": stage} for stage, job in record["jobs"].items()]
            listed = {"hologram": sample.name, "category": sample.category, "folder": hologram}
            holograms.append(listed | about)
        kinds = {"patch": "Int64"} | dict.fromkeys(COLUMNS[3:], float)
        self.metrics = pd.DataFrame(errors, columns=["hologram", "category", *COLUMNS]).astype(
            kinds
        )
        self.holograms = pd.DataFrame(holograms)
        self.jobs = pd.DataFrame(jobs, columns=["stage", "seconds", "cpu_seconds", "hardware"])

    def headline(self) -> pd.DataFrame:
        """The metrics behind Table 1, with an auto-switch row's measure as its method."""
        patch, metrics = self.plan.config["output"]["table_patch"], self.metrics
        fused = metrics["method"] != "auto-switch"
        named = metrics.assign(method=metrics["method"].where(fused, metrics["measure"]))
        return named[fused | (metrics["patch"] == patch)]

    def covered(self) -> dict[str, tuple[int, int]]:
        """By category: the holograms with errors, and all that are listed."""
        measured = self.holograms["status"] == "measured"
        groups = measured.groupby(self.holograms["category"], sort=False)
        return {str(category): (int(found.sum()), len(found)) for category, found in groups}
