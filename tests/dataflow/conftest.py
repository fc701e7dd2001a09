import pytest

from tests.dataflow.helpers import Database


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def duck():
    return Database("shop.duckdb")


@pytest.fixture
def pg(postgres):
    return Database(postgres)


@pytest.fixture(params=["duck", "pg"])
def db(request):
    return request.getfixturevalue(request.param)
