import os

import pytest
from cluster import Cluster, why_not


@pytest.fixture(scope="session")
def started_cluster():
    if why := why_not():
        (pytest.fail if os.environ.get("REQUIRE_SLURM") else pytest.skip)(why)
    cluster = Cluster()
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(started_cluster, project):
    started_cluster.admit(project)
    yield started_cluster
    project.close()  # or its controller would submit again
    started_cluster.clear()


@pytest.fixture
def on_slurm(cluster, project):
    project.config["executor"] = {"kind": "slurm"}
    return project


@pytest.fixture(params=["local", "slurm"])
def anywhere(request, project):
    return request.getfixturevalue("on_slurm") if request.param == "slurm" else project
