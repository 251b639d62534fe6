"""Ways to choose the first centres. A new one is a file here and a line in `STARTS`."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.starts.canopy import Canopy
from segmentry.kmeans.starts.density import density
from segmentry.kmeans.starts.octants import octants
from segmentry.kmeans.starts.plus_plus import plus_plus
from segmentry.kmeans.starts.random_rows import random_rows
from segmentry.kmeans.starts.single_pass import single_pass

Start = Callable[[Block, int, np.random.Generator], ndarray]
"""(sample, k, rng) -> centres. The number of centres returned sets k.

The sample's rows come in random order, and may have weights.
"""

STARTS: dict[str, Start] = {
    "k-means++": plus_plus,
    "random": random_rows,
    "canopy": Canopy(),
    "octants": octants,
    "density": density,
    "single-pass": single_pass,
}

SETTING_K = {"canopy"}
"""The starts that choose the number of centres themselves, when k is 0."""
