"""Every op against NumPy: values, result dtypes and layouts."""

import numpy as np
import pytest
from comparisons import Comparisons
from peer_numpy import NUMPY

pytestmark = pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")


class TestAgainstNumPy(Comparisons):
    peer = NUMPY

    def share(self, array):
        return array

    def subtract(self, a, b, out):
        np.subtract(a, b, out=out)
