"""Seeded random tables, written as text by Python's csv, pyarrow and DuckDB with random options, and their counts."""

import csv
import functools
import io
import random
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv

DELIMITERS = ",;\t|"
# Among them, what looks like the end of a field or a row to a parser that starts in the middle.
PIECES = ["a", "b", "xyz", "é", "日本", "a b", '12"', '"', '""', '","', "\\", "'", "x" * 70, *DELIMITERS]
LINE_ENDS = ["\n", "\r\n", "\r"]


@dataclass
class Sample:
    path: Path
    flags: list  # those that the file needs
    columns: dict  # each name's values; None is null

    @property
    def arguments(self):
        return [self.path, *self.flags]

    def counts(self):
        """Each column's distinct IDs, values and nulls."""
        return {name: tally([same_id(value) for value in values]) for name, values in self.columns.items()}


def counts_of(rows):
    """What count prints as JSON, in the form of Sample.counts."""
    return {row["column"]: (row["estimate"], row["values"], row["nulls"]) for row in rows}


def tally(ids):
    return len(set(ids) - {None}), len(ids) - ids.count(None), ids.count(None)


def same_id(value):
    if value and re.fullmatch(r"[0-9a-fA-F-]{36}", value):
        return value.lower()
    return value and re.sub(r"^(-?[1-9]\d*|0)\.0+\Z", r"\1", value)


def random_column(rng, rows, pieces, null_share):
    def number():
        return rng.randrange(10 ** rng.choice([1, 4, 15, 19, 25])) * rng.choice([1, 1, -1])

    def spell(value):
        if isinstance(value, int):
            return f"{value}{rng.choice(['', '', '', '.0', '.00'])}"
        return rng.choice([str, str, lambda text: str(text).upper()])(value) if isinstance(value, uuid.UUID) else value

    def text():
        return "".join(rng.choices(pieces, k=rng.randint(1, 6)))

    makers = [number, lambda: uuid.UUID(int=rng.getrandbits(128)), text]
    kinds = rng.choice([makers[:1], makers[1:2], makers[2:], makers])
    pool = [rng.choice(kinds)() for _ in range(rng.randint(1, rows))]
    return [None if rng.random() < null_share else spell(rng.choice(pool)) for _ in range(rows)]


def write_with_python(rng, path, make_columns, delimiter, header):
    line_end = rng.choice(LINE_ENDS)
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONE])
    escaped = quoting == csv.QUOTE_NONE or rng.random() < 0.2
    # Unless it quotes everything, this writer protects only the line end that it uses itself.
    columns = make_columns([" ", *LINE_ENDS] if quoting == csv.QUOTE_ALL else [line_end])
    text = io.StringIO(newline="")
    writer = csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=line_end,
        quoting=quoting,
        doublequote=not escaped,
        escapechar="\\" if escaped else None,
    )
    writer.writerows([columns] * header + list(zip(*columns.values(), strict=True)))
    path.write_bytes(text.getvalue().encode())
    return columns, ["--escape", "\\"] * escaped


def as_table(columns):
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def write_with_pyarrow(_, path, make_columns, delimiter, header):
    columns = make_columns([" ", *LINE_ENDS])
    pyarrow.csv.write_csv(as_table(columns), path, pyarrow.csv.WriteOptions(include_header=header, delimiter=delimiter))
    return columns, []


@functools.cache
def duckdb_connection():
    return duckdb.connect(config={"threads": 1})


def write_with_duckdb(rng, path, make_columns, delimiter, header):
    columns = make_columns(LINE_ENDS)
    null = rng.choice(["", "", "\\N", "NULL"])
    quoting = rng.choice([None, csv.QUOTE_ALL])
    table = duckdb_connection().from_arrow(as_table(columns))
    table.write_csv(str(path), sep=delimiter, header=header, na_rep=null, quoting=quoting)
    return columns, ["--null", null] * (null == "NULL")


def compress(rng, data, codec):
    """In members that are cut at any byte."""
    cuts = [0, *sorted(rng.randrange(len(data)) for _ in range(rng.randrange(3))), len(data)]
    return b"".join(pa.compress(data[a:b], codec, asbytes=True) for a, b in zip(cuts, cuts[1:], strict=False))


def make_sample(seed, folder, rows=400):
    """With up to 2,048 rows, the default sketch gives the counts exactly."""
    rng = random.Random(seed)
    width = rng.choice([1, 2, 3, 5, 9, 70])
    rows = max(rows // 10, 1) if width == 70 else rows
    header = rng.random() < 0.8
    delimiter = rng.choice(DELIMITERS)

    def make_columns(more_pieces):
        pieces = PIECES + more_pieces if rng.random() < 0.7 else PIECES[:6]
        # With one column, most writers make a blank line of a null, and that is no row.
        null_shares = [0, 0, 0.1, 0.9] if width > 1 else [0]
        names = [f"column_{number}" if header else str(number) for number in range(1, width + 1)]
        # A row of empty fields is no row, so one column has no nulls.
        full = rng.choice(names)
        return {name: random_column(rng, rows, pieces, rng.choice(null_shares) * (name != full)) for name in names}

    path = Path(folder) / f"sample{seed}.csv"
    write = [write_with_python, write_with_pyarrow, write_with_python, write_with_duckdb][seed % 4]
    columns, flags = write(rng, path, make_columns, delimiter, header)
    if not header or width == 1:
        flags += ["--delimiter", delimiter] + ["--no-header"] * (not header)
    # These would be ambiguous: a list of words, and quoted lines that look like rows of TSV.
    flags += ["--names", "column_1"] * (header and width == 1) + ["--quote", '"'] * (delimiter == "\t")
    data = path.read_bytes()
    if rng.random() < 0.3 and "--escape" not in flags:
        data = data.rstrip(b"\r\n")
    if codec := rng.choice([None, None, None, None, "gzip", "zstd"]):
        data = compress(rng, data, codec)
    path.write_bytes(data)
    return Sample(path, flags, columns)
