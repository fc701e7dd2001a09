"""A CSV or Parquet file as a sink. It replaces a file of its name, all at once."""

from pathlib import Path
from tempfile import TemporaryDirectory

from adf_nb.dataflow.conversion import NUMBER, convert, family
from adf_nb.dataflow.inference import lossless_type
from adf_nb.dataflow.notation import ISO, Notations
from adf_nb.dataflow.sources import is_parquet
from adf_nb.dataflow.sql import text
from adf_nb.dataflow.workspace import Column, Rows
from adf_nb.model.data_flow import File


def write_file(file: File, rows: Rows, notations: Notations) -> None:
    path = Path(file.path).expanduser().absolute()
    if is_parquet(file):
        values, options = [_typed(column, notations) for column in rows.columns], "FORMAT parquet"
    else:
        values = [_standard(column, notations) for column in rows.columns]
        delimiter = file.delimiter or ("\t" if path.suffix.lower() == ".tsv" else ",")
        options = f"FORMAT csv, HEADER true, DELIMITER {text(delimiter)}"
    selected = ", ".join(f"{value} AS {column.sql}" for value, column in zip(values, rows.columns, strict=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".adf-nb-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        notations.space.run(f"COPY (SELECT {selected} FROM {rows.relation}) TO {text(draft)} ({options})")
        draft.replace(path)


def _typed(column: Column, notations: Notations) -> str:
    kind = lossless_type(column, notations)
    # Parquet would hold a HUGEINT as a float.
    return f"CAST({column.sql} AS DECIMAL(38,0))" if "HUGEINT" in kind else convert(column, kind, notations).value


def _standard(column: Column, notations: Notations) -> str:
    """The text as it came, but with decimal points and ISO dates, as the derived columns beside it have."""
    if (kind := lossless_type(column, notations)) == column.type:
        return column.sql
    if family(kind) == NUMBER:
        return notations.numbers(column).standard(column.sql)
    return column.sql if notations.dates(column) is ISO else convert(column, kind, notations).value
