"""Loads with error rows, beside a plain insert and pandera: `python -m benchmarks.dataflow [PART ...] [--rows N]`.

The parts are `duckdb`, `pandera` (the `peers` extra), `scale` (ten times the rows) and `postgres` (ADF_NB_POSTGRES).
Each run is a new process, timed from reading the file until the rows are committed and the rejects written, without
imports. A figure is the median of interleaved runs, and every run must leave the same table. It needs Linux.
"""

import argparse
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

from benchmarks import dataflow_routes as routes
from benchmarks.measure import report

EXISTING = 50_000
SCHEMA = f"""
CREATE TABLE customers (id INTEGER PRIMARY KEY);
INSERT INTO customers SELECT * FROM generate_series(0, 999);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers (id), sku {{sku}} NOT NULL, name {{name}},
    country {{country}}, qty INTEGER NOT NULL CHECK (qty > 0), price DECIMAL(10,2), day DATE);
INSERT INTO orders SELECT i, 1, 'old', 'old', 'DE', 1, 1, NULL FROM generate_series(0, {EXISTING - 1}) AS s(i)
"""
DIGEST = "SELECT count(*), sum(id::BIGINT * qty), sum(price) FROM orders"


def prepare(folder, rows, bad):
    """Shuffled keys, and seven kinds of bad row in equal shares. Some good rows reuse the key of a rejected one."""
    key = f"({EXISTING} + ({{}}) * 7919 % {2 ** rows.bit_length()})"
    kind = f"if(hash({{0}}, 1) % 10000 < {bad * 10000}, hash({{0}}, 2) % 7, 7)"
    with duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(folder)}) as connection:
        connection.execute(f"""
            SET enable_progress_bar = false;
            CREATE TABLE made AS SELECT
                CASE WHEN i > 0 AND (kind = 5 AND before = 7 OR kind = 7 AND before < 5) THEN {key.format("i - 1")}
                    WHEN kind IN (5, 6) THEN i % {EXISTING} ELSE {key.format("i")} END AS id,
                if(kind = 4, 5000, hash(i, 3) % 1000) AS customer,
                if(kind = 1, NULL, 'SKU-' || hash(i, 4) % 100000) AS sku,
                'Customer name ' || hash(i, 5) % 1000000 || if(kind = 0, repeat('x', 30), '') AS name,
                ['DE', 'US', 'FR'][1 + i % 3] AS country,
                CASE kind WHEN 2 THEN 'many' WHEN 3 THEN '0' ELSE (1 + hash(i, 6) % 20)::VARCHAR END AS qty,
                (hash(i, 7) % 100000 / 100)::DECIMAL(10,2) AS price,
                DATE '2020-01-01' + (hash(i, 8) % 2000)::INT AS day,
                kind = 7 AS good
            FROM (SELECT i, {kind.format("i")} AS kind, {kind.format("i - 1")} AS before FROM range({rows}) AS r(i))
        """)
        # A repeat of a row that itself took another's key would be no repeat.
        lone = f"{kind.format('rowid')} = 5 AND id NOT IN (SELECT id FROM made WHERE good)"
        connection.execute(f"UPDATE made SET id = 0 WHERE {lone}")
        connection.execute(f"COPY (SELECT * EXCLUDE good FROM made) TO '{folder}/dirty.csv'")
        connection.execute(f"COPY (SELECT * EXCLUDE good FROM made WHERE good) TO '{folder}/good.csv'")
    (folder / "empty.duckdb").unlink(missing_ok=True)
    with duckdb.connect(folder / "empty.duckdb") as connection:
        limits = {name: f"VARCHAR CHECK (length({name}) <= {limit})" for name, limit in routes.LENGTHS.items()}
        connection.execute(SCHEMA.format(**limits))


def in_child(route, folder, address):
    os.chdir(folder)
    action = route(address)
    start = perf_counter()
    action()
    wall = perf_counter() - start
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return wall, int(peak.split()[1]) / 1024


def once(route, folder, server):
    """Seconds, peak MiB, and a digest of the table."""
    if server:
        import psycopg

        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute("DROP SCHEMA IF EXISTS adf_nb_benchmark CASCADE; CREATE SCHEMA adf_nb_benchmark")
            connection.execute(SCHEMA.format(**{name: f"VARCHAR({n})" for name, n in routes.LENGTHS.items()}))
            connection.execute("CHECKPOINT")
    address = server or str(shutil.copy(folder / "empty.duckdb", folder / "shop.duckdb"))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        wall, peak = pool.submit(in_child, route, folder, address).result()
    for path in folder.glob("rejected*"):
        path.unlink()
    with psycopg.connect(server) if server else duckdb.connect(address) as connection:
        digest = connection.execute(DIGEST).fetchone()
        if server:
            connection.execute("DROP SCHEMA adf_nb_benchmark CASCADE")
    return wall, peak, digest


def race(folder, repeats, *entrants, server=None):
    runs = [[once(route, folder, server) for route in entrants] for _ in range(repeats)]
    assert len({digest for each in runs for *_, digest in each}) == 1, runs
    return [(median(run[0] for run in own), median(run[1] for run in own)) for own in zip(*runs, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["duckdb", "pandera", "scale", "postgres"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows, repeats, server = options.rows, options.repeats, os.environ.get("ADF_NB_POSTGRES")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for bad, goal in ((0.01, 1.3), (0.3, 1.5)) if options.parts != ["scale"] else ():
            prepare(folder, rows, bad)
            label = f"{rows:,} rows, {bad:.0%} bad"
            if "duckdb" in options.parts:
                (ours, _), (plain, _) = race(folder, repeats, routes.flow, routes.plain_insert)
                report(
                    f"{label}: time against a plain insert",
                    f"{ours / plain:.2f}×",
                    f"{goal}×   ({ours:.2f} s, {plain:.2f} s)",
                )
            if "pandera" in options.parts:
                ours, pandas, polars = race(folder, repeats, routes.flow, routes.pandera_pandas, routes.pandera_polars)
                report(
                    f"{label}: speed against pandera on pandas",
                    f"{pandas[0] / ours[0]:.2f}×",
                    f"2×   ({ours[0]:.2f} s, {pandas[0]:.2f} s)",
                )
                note = f"0.5×   ({ours[1]:.0f} MiB, {polars[1]:.0f} MiB; it took {polars[0]:.2f} s)"
                report(f"{label}: memory against pandera on polars", f"{ours[1] / polars[1]:.2f}×", note)
            if "postgres" in options.parts and server:
                own = server + "?&"["?" in server] + "options=-csearch_path%3Dadf_nb_benchmark"
                (ours, _), (plain, _) = race(folder, repeats, routes.flow, routes.plain_copy, server=own)
                report(
                    f"{label}: PostgreSQL against plain COPY",
                    f"{ours / plain:.2f}×",
                    f"3×   ({ours:.2f} s, {plain:.2f} s)",
                )
        if "scale" in options.parts:
            scale(folder, rows)


def scale(folder, rows):
    prepare(folder, rows, 0.01)
    (small, _), (plain_small, _) = race(folder, 1, routes.flow, routes.plain_insert)
    prepare(folder, rows * 10, 0.01)
    (large, peak), (plain_large, _) = race(folder, 1, routes.capped_flow, routes.plain_insert)
    note = f"10×   ({large:.1f} s; a plain insert grows {plain_large / plain_small:.1f}×)"
    report(f"{rows * 10:,} rows under a 2 GB cap: time against {rows:,}", f"{large / small:.1f}×", note)
    report(f"{rows * 10:,} rows under a 2 GB cap: peak memory", f"{peak:,.0f} MiB", "1,907 MiB")


if __name__ == "__main__":
    main()
