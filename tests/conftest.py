import pytest
from hypothesis import settings
from projects import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    built = Project(tmp_path / "project")
    yield built
    built.close()
