"""Makes the asserts of shared tests explain their failures."""

import pytest

pytest.register_assert_rewrite("comparisons")
