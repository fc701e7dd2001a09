"""The fixture for tests that need a PostgreSQL server."""

import os
from urllib.parse import urlsplit
from uuid import uuid4

import pytest


@pytest.fixture
def postgres():
    """The address, with its password, of a new and empty database."""
    if not (server := os.environ.get("ADF_NB_POSTGRES")):
        pytest.skip("set ADF_NB_POSTGRES to the address of a server; `.ci/postgres start FOLDER` prints one")
    import psycopg

    name = f"adf_nb_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
