"""What a run makes, and where each stage keeps its files."""

import os
from itertools import cycle
from typing import Any, NamedTuple, Self

from holodepth.errors import InputError
from holodepth.fusion.settings import DipSettings, dip_settings
from holodepth.plan.claims import comparisons, fit_name
from holodepth.plan.config import Config, checked_config
from holodepth.plan.samples import samples_of

GALLERY_ROWS = 8
TABLE_SUFFIXES = ("csv", "md", "tex")


class Fit(NamedTuple):
    maps: str | list[str]
    network: DipSettings


def _fit(maps: str | list[str] = "extremes", **changes: Any) -> Fit:
    return Fit(maps, dip_settings(**changes))


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.samples = samples_of(config)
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
        self.fits = {name: _fit(**given) for name, given in config["dip"].items()}
        self.claims = {
            claim: {title: self._method(given) for title, given in compared.items()}
            for claim, compared in comparisons(config).items()
        }

    def _method(self, given: dict[str, Any] | str) -> str:
        if isinstance(given, str):
            return given
        fit = _fit(**given)
        self.fits[name := fit_name(fit)] = fit
        return name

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

    def focus_logs(self) -> list[str]:
        names = (
            self.focus_job_name().format(measure=measure, patch=patch)
            for measure in self.measures
            for patch in self.patches
        )
        return ["volume"] * self.stores_volumes + list(dict.fromkeys(names))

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

    def telling_maps(self, hologram: str) -> list[str]:
        """A map of every focus job, measure and patch: as inputs, far quicker to plan than all."""
        if self.fan_out == "patch":
            return self.maps(hologram)
        count = max(len(self.measures), len(self.patches))
        pairs = zip(cycle(self.measures), cycle(self.patches), range(count))
        return [self.maps(hologram, [measure], [patch])[0] for measure, patch, _ in pairs]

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

    def record(self, hologram: str, digest: str) -> str:
        return f"{self.results}/records/{hologram}.{digest}.json"

    def logs(self, hologram: str) -> str:
        return f"{self.work}/logs/{hologram}"

    def table_names(self) -> list[str]:
        """The paper's figures mean nothing beside those of a user's own holograms."""
        return ["table1", *["paper"] * (not self.config["samples"]), "patches", "times"]

    def tables(self) -> list[str]:
        formatted = [f"{name}.{suffix}" for name in self.table_names() for suffix in TABLE_SUFFIXES]
        return [f"{self.results}/{name}" for name in ("metrics.csv", "holograms.csv", *formatted)]

    def shown(self, hologram: str, methods: dict[str, str] | None = None) -> dict[str, Any]:
        """What a picture needs: of `methods` by title, or else of one map and every method."""
        stores = {}
        if methods is None:
            measure = "WAVR" if "WAVR" in self.measures else self.measures[0]
            patch = self.config["output"]["table_patch"]
            stores[f"{measure} {patch}"] = self.maps(hologram, [measure], [patch])[0]
            methods = {method: method for method in self.methods}
        return {
            "name": self.samples[hologram].name,
            "hologram": self.hologram(hologram),
            "planes": self.plane_count(hologram),
            "stores": stores | {title: self.depth(hologram, one) for title, one in methods.items()},
        }

    def _firsts(self, count: int) -> dict[str, list[str]]:
        firsts: dict[str, list[str]] = {}
        for hologram, sample in self.samples.items():
            firsts.setdefault(sample.category, []).append(hologram)
        return {category: holograms[:count] for category, holograms in firsts.items()}

    def gallery(self) -> list[dict[str, Any]]:
        return [self.shown(first) for (first,) in list(self._firsts(1).values())[:GALLERY_ROWS]]

    def claim(self, claim: str) -> list[dict[str, Any]]:
        """The paper's figures are of Table, so it comes first, and alone tests occlusion."""
        if claim == "maps" and not ("WAVR" in self.measures and 33 in self.patches):
            raise InputError("the claim about maps needs WAVR and patch 33 under focus")
        firsts = self._firsts(self.config["claims"]["views"])
        chosen = firsts.pop("Table", [])
        if claim != "occlusion" or not chosen:
            chosen += [hologram for holograms in firsts.values() for hologram in holograms]
        return [self.shown(hologram, self.claims[claim]) for hologram in chosen]


def stores_in(rows: list[dict[str, Any]]) -> list[str]:
    return [store for row in rows for store in (row["hologram"], *row["stores"].values())]
