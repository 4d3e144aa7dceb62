"""Numerical methods that know nothing of models or hypotheses."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

TIE = 1e-9  # computed values this close differ only by rounding
ROUNDING = 1e-12  # the same, after a few steps of arithmetic on typed decimals
