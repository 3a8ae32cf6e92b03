import os
import shutil

import pytest
from durability.rig import Rig
from projects import bare_python


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler, cc")
    folder = tmp_path_factory.mktemp("rig")
    python, _ = bare_python(folder / "python")  # with no packages to fingerprint, a ring locks quickly
    built = Rig(folder, f"{python.parent}:{os.defpath}")
    yield built
    built.close()
