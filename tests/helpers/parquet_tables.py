"""Seeded random tables whose counts are known, and three writers that save them with random options.

table = random_table(seed)
WRITERS["duckdb"](table, "t.parquet", seed)
assert counts_of(headcount.json("count", "t.parquet", "--all-columns", "--sketch", "exact")) == table.counts
"""

import random
import uuid
from dataclasses import dataclass
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def integers(bits, signed=True):
    low = -(1 << bits - 1) if signed else 0
    ends = [low, low + (1 << bits) - 1, 0]
    return lambda rng: rng.choice([rng.choice(ends), low + rng.getrandbits(bits), rng.getrandbits(bits // 2)])


def decimals(digits, scale):
    return lambda rng: Decimal(f"{rng.choice('+-')}{rng.randrange(10 ** rng.randint(1, digits))}e-{scale}")


def texts(rng):
    return rng.choice(["", "é", "/catalog/", "/catalog/" * 30]) + "".join(rng.choices("ab\0,", k=rng.randrange(9)))


# Each column's type, and a maker of its values. Values that differ in Python are different IDs.
FLAT_COLUMNS = {
    "boolean": (pa.bool_(), lambda rng: rng.random() < 0.5),
    "int8": (pa.int8(), integers(8)),
    "uint16": (pa.uint16(), integers(16, signed=False)),
    "int32": (pa.int32(), integers(32)),
    "uint32": (pa.uint32(), integers(32, signed=False)),
    "int64": (pa.int64(), integers(64)),
    "uint64": (pa.uint64(), integers(64, signed=False)),
    "random64": (pa.int64(), lambda rng: rng.getrandbits(63)),
    "float": (pa.float32(), lambda rng: rng.randrange(-9999, 9999) / 8),
    "double": (pa.float64(), lambda rng: rng.choice([rng.random(), rng.randrange(10**6) / 100])),
    "decimal9": (pa.decimal128(9, 2), decimals(9, 2)),
    "decimal18": (pa.decimal128(18, 0), decimals(18, 0)),
    "decimal38": (pa.decimal128(38, 5), decimals(38, 5)),
    "date": (pa.date32(), lambda rng: rng.randrange(-30_000, 40_000)),
    "time": (pa.time64("us"), lambda rng: rng.randrange(86_400 * 10**6)),
    "timestamp": (pa.timestamp("us"), lambda rng: rng.randrange(-(10**15), 2 * 10**15)),
    "text": (pa.string(), texts),
    "uuid_text": (pa.string(), lambda rng: str(uuid.UUID(int=rng.getrandbits(128)))),
    "binary": (pa.binary(), lambda rng: b"\xff" + rng.randbytes(rng.randrange(40))),
    "fixed": (pa.binary(7), lambda rng: b"\xff" + rng.randbytes(6)),
}


@dataclass
class Table:
    arrow: pa.Table
    leaves: dict  # each leaf's values by its dotted path, with None for a null; outside lists, one for each row

    @property
    def counts(self):
        return {name: known_counts(values) for name, values in self.leaves.items()}


def known_counts(values):
    """Distinct IDs, values and nulls."""
    present = [value for value in values if value is not None]
    return len(set(present)), len(present), len(values) - len(present)


def counts_of(results):
    """The same three from the command's JSON, by column."""
    return {row["column"]: (row["estimate"], row["values"], row["nulls"]) for row in results}


def in_runs(rng, rows, choices):
    values = []
    while len(values) < rows:
        values += [rng.choice(choices)] * rng.choice([1, 1, 7, 8, 9, 200])
    return values[:rows]


def random_values(rng, rows, make):
    """Few or many IDs, in any order, sorted or in runs, with no nulls, some, stretches of them or nothing else."""
    pool = [make(rng) for _ in range(rng.choice([1, 3, 70, 1 + rows // 4, 1 + rows]))]
    values = in_runs(rng, rows, pool) if rng.random() < 0.2 else rng.choices(pool, k=rows)
    if rng.random() < 0.2:
        values.sort()
    share = rng.choice([0, 0, 0, 0, 0.01, 0.01, 0.5, 0.5, 1, None, None])
    nulls = in_runs(rng, rows, [False, True]) if share is None else [rng.random() < share for _ in range(rows)]
    return [None if null else value for value, null in zip(values, nulls, strict=True)]


def in_lists(rng, values):
    """As many lists as values, some of them null or empty, which hold all the values."""
    cuts = [0, *sorted(rng.randint(0, len(values)) for _ in values[1:]), len(values)]
    return [values[cuts[i] : cuts[i + 1]] or rng.choice([None, []]) for i in range(len(values))]


def random_table(seed, rows=3000):
    """Has FLAT_COLUMNS, `group` (a few texts), a struct `user`, a list `tags` and a list of lists `paths`."""
    rng = random.Random(seed)
    leaves = {name: random_values(rng, rows, make) for name, (_, make) in FLAT_COLUMNS.items()}
    leaves["group"] = in_runs(rng, rows, ["de", "fr", "jp", None])
    types = {name: kind for name, (kind, _) in FLAT_COLUMNS.items()} | {"group": pa.string()}
    columns = {name: pa.array(values, types[name]) for name, values in leaves.items()}

    leaves["user.id"] = random_values(rng, rows, integers(64))
    users = [rng.choice([None, {"id": None}]) if value is None else {"id": value} for value in leaves["user.id"]]
    columns["user"] = pa.array(users, pa.struct({"id": pa.int64()}))
    leaves["tags"] = random_values(rng, rows, texts)
    columns["tags"] = pa.array(in_lists(rng, leaves["tags"]), pa.list_(pa.string()))
    leaves["paths"] = random_values(rng, rows, integers(32))
    columns["paths"] = pa.array(in_lists(rng, in_lists(rng, leaves["paths"])), pa.list_(pa.list_(pa.int32())))

    fields = [pa.field(name, each.type, each.null_count > 0 or rng.random() < 0.5) for name, each in columns.items()]
    return Table(pa.table(columns, pa.schema(fields)), leaves)


def encodings_for(kind):
    """Beside PLAIN and the dictionary."""
    if pa.types.is_boolean(kind):
        return ["RLE"]
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        return ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
    if pa.types.is_fixed_size_binary(kind):
        return ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]
    if pa.types.is_integer(kind) or pa.types.is_date(kind) or pa.types.is_time(kind):
        return ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
    return [] if pa.types.is_nested(kind) or pa.types.is_timestamp(kind) else ["BYTE_STREAM_SPLIT"]


def write_with_pyarrow(table, path, seed, **fixed_options):
    rng = random.Random(seed)
    leaves = {field.name: encodings_for(field.type) for field in table.arrow.schema if not field.type.num_fields}
    leaves |= {"user.id": encodings_for(pa.int64()), "tags.list.element": encodings_for(pa.string())}
    encodings = {name: rng.choice(["PLAIN", *others]) for name, others in leaves.items() if rng.random() < 0.6}
    codecs = ["none", "snappy", "snappy", "gzip", "zstd", "lz4", "brotli"]
    options = {
        "column_encoding": encodings,
        "use_dictionary": [name for name in leaves if name not in encodings],
        "dictionary_pagesize_limit": rng.choice([300, 1 << 20]),
        "compression": {name: rng.choice(codecs) for name in leaves},
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "max_rows_per_page": rng.choice([61, 1000, 20_000]),
        "write_batch_size": rng.choice([50, 1024]),
        "row_group_size": rng.choice([701, 1 << 20]),
        "write_page_checksum": rng.random() < 0.5,
        "write_page_index": rng.random() < 0.5,
        "write_statistics": rng.random() < 0.5,
        "store_decimal_as_integer": rng.random() < 0.5,
        "use_deprecated_int96_timestamps": rng.random() < 0.5,
    }
    pq.write_table(table.arrow, path, **options | fixed_options)


def write_with_duckdb(table, path, seed):
    rng = random.Random(seed)
    options = [
        f"COMPRESSION {rng.choice(['uncompressed', 'snappy', 'gzip', 'zstd', 'lz4', 'brotli'])}",
        f"PARQUET_VERSION {['V1', 'V2'][seed % 2]}",
        f"ROW_GROUP_SIZE {rng.choice([2048, 122_880])}",
        f"DICTIONARY_SIZE_LIMIT {rng.choice([0, 100, 100_000])}",
    ]
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("source", table.arrow)
        connection.execute(f"COPY source TO '{path}' (FORMAT parquet, {', '.join(options)})")


def write_with_polars(table, path, seed):
    rng = random.Random(seed)
    pl.from_arrow(table.arrow).write_parquet(
        path,
        compression=rng.choice(["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        row_group_size=rng.choice([701, None]),
        data_page_size=rng.choice([500, None]),
        statistics=rng.random() < 0.5,
    )


WRITERS = {"pyarrow": write_with_pyarrow, "duckdb": write_with_duckdb, "polars": write_with_polars}
