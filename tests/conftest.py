from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora and media, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public corpora in ../shared/data")
    return folder
