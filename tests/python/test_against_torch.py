"""Every op against PyTorch: values, result dtypes and layouts."""

import pytest
import torch
from comparisons import Comparisons
from peer_torch import TORCH

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::numpy.exceptions.ComplexWarning")


class TestAgainstPyTorch(Comparisons):
    peer = TORCH
    reverses = False

    def share(self, array):
        return torch.from_numpy(array)

    def subtract(self, a, b, out):
        """PyTorch refuses an overlap, or does not see it, so it gets copies."""
        torch.sub(a.clone(), b.clone(), out=out)
