import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    for commit in ("df0d86e", "c7c361f"):
        with tarfile.open(Path(__file__).with_name(f"{commit}.tar.xz")) as archive:
            archive.extractall(folder / commit, filter="data")
    return folder
