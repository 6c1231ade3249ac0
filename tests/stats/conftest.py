from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PUBLIC_DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def public_table():
    def read(name):
        if not (PUBLIC_DATA / name).exists():
            pytest.skip(f"the public data set {name} is absent")
        return pd.read_csv(PUBLIC_DATA / name)

    return read
