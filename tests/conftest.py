import pytest
from hypothesis import settings
from projects import Project

from jevctl import job

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def as_a_new_process(monkeypatch):
    """A job is a process of its own, so `jevctl.job` keeps its loop's position in the module."""
    monkeypatch.setattr(job, "_stepping", False)
    monkeypatch.setattr(job, "_position", {})


@pytest.fixture
def project(tmp_path):
    built = Project(tmp_path / "project")
    yield built
    built.close()
