from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of reference recordings, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the reference recordings are not in ../shared/data")
    return DATA
