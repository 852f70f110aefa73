"""Which scorers look at a hologram, and what they find."""

from collections.abc import Iterator

from torch import Tensor

from holodepth.learned.blurred import is_blurred, ranged_evidence
from holodepth.learned.candidates import Candidates
from holodepth.learned.evidence import evidence, working_planes
from holodepth.learned.networks import Scorer, Scorers
from holodepth.learned.peaks import Watched
from holodepth.learned.peeling import Peeled, Surfaces, second_evidence
from holodepth.learned.search import find_candidates
from holodepth.optics import Hologram, Planes
from holodepth.volume.reconstruction import Reconstruction

TOLERANCE = 1e-3  # of the volume: finer than the bfloat16 that the evidence is rounded to

# Shares of the surfaces that the first look is sure of.
WORTH_BLOCKING = 0.1  # with less to block, a second look only overstates
CLEAR_ENOUGH = 0.3  # above it, the second look does better on a blurred hologram too


class Looks:
    """At a hologram over the `wanted` range. Amplitudes are measured against `rms`."""

    def __init__(self, hologram: Hologram, wanted: Planes, padding: bool, rms: float) -> None:
        self.hologram, self.wanted, self.padding, self.rms = hologram, wanted, padding, rms
        self.planes = working_planes(hologram, wanted)
        self.volume = Reconstruction(hologram, self.planes, padding, TOLERANCE)

    def first(self, scorer: Scorer) -> Surfaces:
        return Surfaces.of(self._search(scorer, evidence(self.volume, self.rms)))

    def every(self, scorers: Scorers) -> tuple[Candidates, Tensor]:
        """The last look's candidates, and each pixel's peak."""
        watched = Watched(self.volume)
        candidates = self._search(scorers.scorer, evidence(watched, self.rms))
        peaks, surfaces = watched.peaks(self.rms), Surfaces.of(candidates)
        doubtful = not surfaces.sure_of_over(CLEAR_ENOUGH)
        if scorers.blurred_look and doubtful and is_blurred(self.hologram, self.wanted):
            features = ranged_evidence(self.volume, self.rms, self.wanted)
            candidates = self._search(scorers.blurred_look, features)
        elif scorers.second_look and surfaces.sure_of_over(WORTH_BLOCKING):
            peeled = Peeled(self.hologram, self.planes, self.padding, surfaces, TOLERANCE)
            candidates = self._search(scorers.second_look, second_evidence(peeled, self.rms))
        return candidates, peaks

    def _search(self, scorer: Scorer, features: Iterator[Tensor]) -> Candidates:
        # A shallow range is widened for the network, and the rest must not draw doubtful cells out.
        spare = int((self.wanted.z_min - self.planes.z_min) / self.planes.step - 1)
        return find_candidates(scorer, features, self.planes.count, max(spare, 0))
