"""Which holograms a run covers, and where each stage keeps its files."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from holodepth.errors import InputError
from holodepth.plan.config import Config, checked_config
from holodepth.plan.sheet import read_sheet

GALLERY_ROWS = 8


@dataclass(frozen=True)
class Sample:
    name: str  # as the user wrote it
    category: str
    source: dict[str, Any]  # a view of a scene, or a row of the sheet


def _identifier(name: str) -> str:
    """A name that is safe in a path, and distinct even where letter case is not."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_-")[:60]
    return (
        name
        if plain == name
        else f"{plain or 'hologram'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )


def _generated(scenes: Config) -> dict[str, Sample]:
    samples = (
        Sample(f"{category}-{view:03}", category, {"category": category, "view": view})
        for view in range(scenes["views"])
        for category in scenes["categories"]
    )
    return {sample.name: sample for sample in samples}


def _listed(sheet: Path) -> dict[str, Sample]:
    rows = read_sheet(sheet)
    stems = Counter(Path(row["path"]).stem.casefold() for row in rows if "name" not in row)
    samples: dict[str, Sample] = {}
    names: set[str] = set()
    spellings: dict[str, str] = {}
    for row in rows:
        stem = Path(row["path"]).stem
        name = row.pop(
            "name",
            stem if stems[stem.casefold()] == 1 else os.path.relpath(row["path"], sheet.parent),
        )
        if name.casefold() in names:
            raise InputError(
                f"{sheet}: two rows are named {name!r}; tell them apart in a name column"
            )
        names.add(name.casefold())
        category = row.pop("category", "Uncategorised")
        samples[_identifier(name)] = Sample(
            name, spellings.setdefault(category.casefold(), category), row
        )
    return samples


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.samples = (
            _listed(Path(config["samples"])) if config["samples"] else _generated(config["scenes"])
        )
        self.work, self.results = (
            os.path.normpath(config["output"][key]) for key in ("work", "results")
        )
        self.methods: list[str] = config["methods"]
        self.measures: list[str] = config["focus"]["measures"]
        self.patches: list[int] = config["focus"]["patches"]
        self.fan_out: str = config["jobs"]["fan_out"]
        # One job can read its planes as they are computed; several must share them on disk.
        self.stores_volumes = self.fan_out != "hologram" or config["volume"]["keep"]
        self.tables_complete = f"{self.work}/tables.complete"

    @classmethod
    def checked(cls, given: Config) -> Self:
        return cls(checked_config(given))

    def plane_count(self, hologram: str) -> int:
        return int(self.samples[hologram].source.get("planes", self.config["volume"]["planes"]))

    def focus_job_axes(self) -> tuple[list[Any], list[Any]]:
        """The measures and the patches of one focus job; an axis that fans out is a wildcard."""
        measures = self.measures if self.fan_out == "hologram" else ["{measure}"]
        return measures, ["{patch}"] if self.fan_out == "patch" else self.patches

    def focus_job_name(self) -> str:
        return {
            "hologram": "focus",
            "measure": "focus-{measure}",
            "patch": "focus-{measure}-{patch}",
        }[self.fan_out]

    def hologram(self, hologram: str) -> str:
        return f"{self.work}/holograms/{hologram}.zarr"

    def maps(
        self, hologram: str, measures: list[Any] | None = None, patches: list[Any] | None = None
    ) -> list[str]:
        return [
            f"{self.work}/maps/{hologram}/{measure}-{patch}.zarr"
            for measure in measures or self.measures
            for patch in patches or self.patches
        ]

    def depth(self, hologram: str, method: str, suffix: str = "zarr") -> str:
        return f"{self.results}/depth/{hologram}/{method}.{suffix}"

    def exports(self) -> list[str]:
        suffixes = self.config["output"]["formats"]
        return [
            self.depth(one, method, suffix)
            for one in self.samples
            for method in self.methods
            for suffix in suffixes
        ]

    def metrics(self, hologram: str) -> str:
        return f"{self.work}/metrics/{hologram}.csv"

    def logs(self, hologram: str) -> str:
        return f"{self.work}/logs/{hologram}"

    def tables(self) -> list[str]:
        formatted = [
            f"{table}.{suffix}"
            for table in ("table1", "patches")
            for suffix in ("csv", "md", "tex")
        ]
        return [f"{self.results}/{name}" for name in ("metrics.csv", "holograms.csv", *formatted)]

    def shown(self) -> list[str]:
        """The first hologram of each category, for the gallery."""
        firsts: dict[str, str] = {}
        for hologram, sample in self.samples.items():
            firsts.setdefault(sample.category, hologram)
        return list(firsts.values())[:GALLERY_ROWS]

    def pictured(self, hologram: str) -> dict[str, str]:
        """The gallery's columns: one auto-switch map, and each fused one."""
        measure = "WAVR" if "WAVR" in self.measures else self.measures[0]
        patch = self.config["output"]["table_patch"]
        fused = {method: self.depth(hologram, method) for method in self.methods}
        return {f"{measure} {patch}": self.maps(hologram, [measure], [patch])[0]} | fused
