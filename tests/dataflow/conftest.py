import pytest

from tests.dataflow.helpers import Database
from tests.postgres import postgres  # noqa: F401


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def duck():
    return Database("shop.duckdb")


@pytest.fixture
def pg(postgres):  # noqa: F811
    return Database(postgres)


@pytest.fixture(params=["duck", "pg"])
def db(request):
    return request.getfixturevalue(request.param)
