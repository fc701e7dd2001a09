"""A load equals real single inserts in the source's order."""

import random

import duckdb
import psycopg
import pytest

from tests.dataflow.helpers import LENIENT, codes

TABLES = {
    "one key": "id INTEGER PRIMARY KEY, a INTEGER NOT NULL CHECK (a <> 3), b VARCHAR(2), c INTEGER REFERENCES p (id)",
    "three keys": "id INTEGER PRIMARY KEY, a INTEGER UNIQUE, b VARCHAR(2), c INTEGER CHECK (c <> a), UNIQUE (b, c)",
    "own parent": "id INTEGER PRIMARY KEY, a INTEGER CHECK (a <> 3), b VARCHAR UNIQUE, c INTEGER REFERENCES t (id)",
    "defaults": "id INT, a INT, b VARCHAR, c INT, d INT NOT NULL DEFAULT 4, UNIQUE (a, d), CHECK (c <> d)",
    "check that throws": "id INTEGER UNIQUE, a INTEGER, b VARCHAR CHECK (CAST(b AS INTEGER) > 0), c INTEGER",
    "unique index": "id INTEGER, a INTEGER, b VARCHAR, c INTEGER); CREATE UNIQUE INDEX i ON t (lower(b), a",
}
DUCKDB_TABLES = {
    "collation": "id INTEGER, a INTEGER, b VARCHAR COLLATE nocase UNIQUE, c INTEGER",
    "collated check": "id INTEGER, a INTEGER, b VARCHAR COLLATE nocase CHECK (b <> 'x'), c INTEGER",
    "generated": "id INTEGER UNIQUE, a INTEGER, b VARCHAR, c INTEGER, d UTINYINT AS (a * 50), CHECK (c <> 2)",
}


def random_rows(generator):
    def number(top):
        return generator.choices(
            [str(generator.randint(1, top)), f"0{generator.randint(1, top)}", None, "x"], [16, 2, 2, 1]
        )[0]

    texts = ["x", "X", "yy", "é€", "1", "7", "0", "long", None, "a,", '"', "u", "v", "w"]
    return [[number(12), number(8), generator.choice(texts), number(6)] for _ in range(generator.randint(0, 25))]


def insert_each(db, rows):
    """Gives the numbers of the rows that the database refused."""
    refused, marks = [], ", ".join(["%s" if db.is_postgres else "?"] * 4)
    with db.connect() as connection:
        for number, row in enumerate(rows, 1):
            try:
                connection.execute(f"INSERT INTO t (id, a, b, c) VALUES ({marks})", row)
            except (duckdb.Error, psycopg.DataError, psycopg.IntegrityError):
                refused.append(number)
    return refused


def compare(db, columns):
    for seed in range(12):
        generator = random.Random(f"{columns} {seed}")
        before, rows = random_rows(generator)[:4], [row for row in random_rows(generator) if any(row)]
        tables = []
        for way in ("single inserts", "flow"):
            db("DROP TABLE IF EXISTS t; CREATE TABLE IF NOT EXISTS p (id INTEGER PRIMARY KEY)")
            db("INSERT INTO p VALUES (1), (2), (3), (4) ON CONFLICT DO NOTHING")
            db.create(columns) if "VARCHAR(" in columns else db(f"CREATE TABLE t ({columns})")
            insert_each(db, before)
            if way == "flow":
                lines = (",".join('"' + v.replace('"', '""') + '"' if v else "" for v in row) + "\n" for row in rows)
                options = f"{LENIENT}, commit={generator.choice(['single', 'batch'])!r}, batch_size=7"
                result = db.load("id,a,b,c\n" + "".join(lines), options)
                assert result.error is None, seed
                refused = [number for name in result.output["rejectedFiles"] for number in codes(name)]
            else:
                refused = insert_each(db, rows)
            tables.append((db("SELECT * FROM t"), refused))
        assert tables[0] == tables[1], seed


@pytest.mark.parametrize("columns", TABLES.values(), ids=TABLES)
def test_on_both_databases(db, columns):
    with db.connect():  # keeps a DuckDB file open between the steps
        compare(db, columns)


@pytest.mark.parametrize("columns", DUCKDB_TABLES.values(), ids=DUCKDB_TABLES)
def test_what_only_duckdb_has(duck, columns):
    with duck.connect():
        compare(duck, columns)
