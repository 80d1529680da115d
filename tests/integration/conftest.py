"""Starts each server once: a file's tests stay in one pytest worker, and so do all that use Spark."""

import pytest
from spark_cluster import Cluster


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group("spark" if "cluster" in item.fixturenames else item.path.stem))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("spark")).running() as running:
        yield running


@pytest.fixture(scope="session")
def spark(cluster):
    return cluster.session
