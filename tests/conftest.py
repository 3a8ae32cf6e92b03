import projects
import pytest
from hypothesis import settings
from projects import Project, bare_python

from jevctl import job

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def as_a_new_process(monkeypatch):
    """A job is a process of its own, so `jevctl.job` keeps its loop's position in the module."""
    monkeypatch.setattr(job, "_stepping", False)
    monkeypatch.setattr(job, "_position", {})


@pytest.fixture(scope="module")
def quick_start(tmp_path_factory):
    """Jobs get an interpreter with no packages to fingerprint, and jevctl is compiled only once."""
    folder = tmp_path_factory.getbasetemp() / "quick-start"
    if not folder.exists():
        bare_python(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(projects, "FIRST_ON_PATH", f"{folder}/bin:{projects.SCRIPTS}")
        patch.setenv("PYTHONPYCACHEPREFIX", str(folder / "compiled"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture
def project(tmp_path):
    built = Project(tmp_path / "project")
    yield built
    built.close()
