"""Writes column chunks of every type, encoding and codec, as parquet_page_fuzzer.c takes them, into a folder."""

import io
import itertools
import random
import struct
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

PHYSICAL = ["BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"]
CODECS = {"none": 0, "snappy": 1, "gzip": 2, "brotli": 4, "zstd": 6, "lz4": 7}

rng = random.Random(1)
numbers = [rng.choice([None, 7, rng.randrange(1 << rng.randrange(31))]) for _ in range(90)] + [7] * 20
texts = [None if number is None else f"id-{number:09}".encode() for number in numbers]
columns = [
    (pa.array([None if number is None else number % 2 == 0 for number in numbers]), ["RLE"]),
    (pa.array(numbers, pa.int32()), ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
    (pa.array([number and number**2 for number in numbers]), ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
    (pa.array(texts), ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]),
    (pa.array(texts, pa.binary(12)), ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]),
    (pa.array([numbers[i : i + i % 4] for i in range(60)]), []),
]
seeds = (
    (column, encoding, version, codec)
    for column, encodings in columns
    for encoding, version in itertools.product([None, "PLAIN", *encodings], ["1.0", "2.0"])
    for codec in ("none", rng.choice(list(CODECS)))
)
for number, (column, encoding, version, codec) in enumerate(seeds):
    file = io.BytesIO()
    pq.write_table(
        pa.table({"id": column}),
        file,
        use_dictionary=not encoding,
        column_encoding=encoding,
        data_page_version=version,
        compression=codec,
        max_rows_per_page=70,
        write_statistics=False,
    )
    footer = pq.read_metadata(file)
    leaf, chunk = footer.schema.column(0), footer.row_group(0).column(0)
    levels = leaf.max_definition_level, leaf.max_repetition_level
    prefix = struct.pack("<5BHB", PHYSICAL.index(leaf.physical_type), 12, *levels, CODECS[codec], chunk.num_values, 0)
    Path(sys.argv[1], f"seed-{number}").write_bytes(prefix + file.getvalue()[4 : 4 + chunk.total_compressed_size])

# pyarrow writes no ALP: four doubles in a vector with one exception, behind a page header.
vector = struct.pack("<BBHqB", 4, 3, 1, 3335, 15) + rng.randbytes(8) + struct.pack("<Hd", 1, 0.1)
body = struct.pack("<3BII", 0, 0, 3, 4, 4) + vector
header = bytes([0x15, 0, 0x15, 2 * len(body), 0x15, 2 * len(body), 0x2C, 0x15, 8, 0x15, 20, 0, 0])
Path(sys.argv[1], "seed-alp").write_bytes(
    struct.pack("<5BHB", PHYSICAL.index("DOUBLE"), 0, 0, 0, 0, 4, 0) + header + body
)
