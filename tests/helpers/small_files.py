"""Short ways to make inputs and to read results."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def write_rows(name, header, rows):
    lines = [header, *(",".join("" if value is None else str(value) for value in row) for row in rows)]
    return write(name, "\n".join(lines) + "\n")


def write_ids(name, ids):
    return write(name, "id\n" + "".join(f"{value}\n" for value in ids))


def write_parquet(name, columns, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), name, **options)
    return name


def by_group(rows):
    """The estimates, in the order printed, by the group's one value or the tuple of its values."""
    keys = [tuple(row["group"].values()) for row in rows]
    return {key if len(key) > 1 else key[0]: row["estimate"] for key, row in zip(keys, rows, strict=True)}


def warnings_of(done):
    assert done.returncode == 0, done.stderr.decode()
    return done.stderr.decode()


def bytes_of(name):
    return Path(name).read_bytes()
