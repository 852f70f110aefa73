"""Which scorers look at a hologram, and what they find."""

import functools

from torch import Tensor

from holodepth.learned.blurred import ranged_evidence
from holodepth.learned.candidates import Candidates, merged
from holodepth.learned.detail import Detail
from holodepth.learned.evidence import evidence
from holodepth.learned.model import Model
from holodepth.learned.networks import Scorer
from holodepth.learned.peaks import Watched
from holodepth.learned.peeling import Peeled, Surfaces, second_evidence
from holodepth.learned.planes import working_planes
from holodepth.learned.search import Search
from holodepth.optics import Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction

TOLERANCE = 1e-3  # of the volume: finer than the bfloat16 that the evidence is rounded to

# Shares of the surfaces that the first look is sure of.
WORTH_BLOCKING = 0.1  # with less to block, a second look only overstates
CLEAR_ENOUGH = 0.8  # above it, the second look does better alone

# Kurtoses of the pixels' peaks: above that of a textured wall, and of a few points. Speckle has 1.
UNEVEN, SPOTTY = 2.5, 25.0
THIN = 0.6  # of a cell, that surfaces cover


def _kurtosis(heights: Tensor) -> float:
    power = heights.square()
    return float(power.square().mean() / power.mean().square())


def is_spotty(heights: Tensor) -> bool:
    """Soft points narrow the spectrum too, and the blurred look would take them for speckle."""
    return _kurtosis(heights) > SPOTTY


class Looks:
    """At a hologram over the `wanted` range. Amplitudes are measured against `gain` × its rms."""

    def __init__(self, hologram: Hologram, wanted: Planes, padding: bool, gain: float = 1) -> None:
        self.hologram, self.wanted, self.padding = hologram, wanted, padding
        self.rms = gain * hologram.rms
        # Light that wraps round never leaves the aperture, however far it goes.
        self.detail = Detail.of(hologram, wanted.middle if padding else 0)
        self.planes = working_planes(wanted, self.detail.focal_depth)
        self.volume = Reconstruction(hologram, self.planes, padding, TOLERANCE)
        # A shallow range is widened for the network, and the rest must not draw doubtful cells out.
        self._spare = max(int((wanted.z_min - self.planes.z_min) / self.planes.step - 1), 0)
        self._first: dict[Scorer, tuple[Candidates, Tensor]] = {}

    def first(self, scorer: Scorer, search: Search | None = None) -> tuple[Candidates, Tensor]:
        """Its candidates, and each pixel's peak. They are kept until `every` takes them."""
        if scorer not in self._first:
            search, watched = search or Search(self.planes.count, self._spare), Watched(self.volume)
            candidates = search.candidates(scorer, evidence(watched, self.rms))
            self._first = {scorer: (candidates, watched.peaks(self.rms))}
        return self._first[scorer]

    def suited(self, model: Model) -> Model:
        """Its sparse networks, if the hologram is blurred and its cells are part empty."""
        if not (model.sparse and self.detail.blurred):
            return model
        candidates, peaks = self.first(model.scorer)
        cover = candidates.total.sigmoid()
        thin = cover.square().sum() < THIN * cover.sum()
        return model.sparse if thin and _kurtosis(peaks[1]) > UNEVEN else model

    def every(self, model: Model) -> tuple[Candidates, Tensor]:
        """The candidates of the later looks, or else of the first, and each pixel's peak."""
        search = Search(self.planes.count, self._spare)
        (candidates, peaks), self._first = self.first(model.scorer, search), {}
        surfaces = Surfaces.of(candidates)
        doubtful = not surfaces.sure_of_over(CLEAR_ENOUGH)
        later = []
        if model.blurred_look and doubtful and self.detail.blurred and not is_spotty(peaks[1]):
            features = ranged_evidence(self.volume, self.rms, self.wanted)
            later.append(search.candidates(model.blurred_look, features))
        # In blurred speckle, the second look is too often sure of a wrong surface.
        welcome = not later or self.detail.smooth
        if model.second_look and welcome and surfaces.sure_of_over(WORTH_BLOCKING):
            peeled = Peeled(self.hologram, self.planes, self.padding, surfaces, TOLERANCE)
            later.append(search.candidates(model.second_look, second_evidence(peeled, self.rms)))
        return functools.reduce(merged, later or [candidates]), peaks
