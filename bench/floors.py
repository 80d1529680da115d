"""The floor of a workload: the part of its work that no reader can skip, timed by floor.c."""

import itertools
import mmap
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow.parquet as pq
from measure import ROOT, best_of
from workloads import Workload

TEXT_PIECE_SIZE = 1 << 20
# From parquet.thrift: fields of PageHeader, fields of DataPageHeaderV2, and the encoding of pages that hold indices.
PLAIN_SIZE, STORED_SIZE, DICTIONARY_PAGE, DATA_PAGE_V2 = 2, 3, 7, 8
VALUE_COUNT, ENCODING, LEVELS_SIZE, IS_COMPRESSED = 1, 4, 5, 7
RLE_DICTIONARY = 8


class Piece(NamedTuple):
    offset: int
    size: int
    plain_size: int = 0
    ids: int = 0


@dataclass
class Floor:
    read: float
    codec: float | None
    hash: float

    @property
    def seconds(self) -> float:
        """The codec reads its own input, so reading counts only where it is the slower."""
        return max(self.read, self.codec or 0) + self.hash


def read_varint(file: mmap.mmap) -> int:
    byte = file.read_byte()
    return byte if byte < 0x80 else byte & 0x7F | read_varint(file) << 7


def read_struct(file: mmap.mmap) -> dict[int, Any]:
    """As much of Thrift's compact protocol as pyarrow's page headers use."""
    fields: dict[int, Any] = {}
    number = 0
    while byte := file.read_byte():
        number += byte >> 4
        match byte & 15:
            case 1 | 2 as kind:
                fields[number] = kind == 1
            case 5 | 6:
                fields[number] = read_varint(file) >> 1
            case 8:
                fields[number] = file.read(read_varint(file))
            case 12:
                fields[number] = read_struct(file)
            case kind:
                raise ValueError(f"Thrift type {kind} in a page header")
    return fields


def chunk_pages(file: mmap.mmap, chunk: Any, counted: bool) -> Iterator[Piece]:
    file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
    end = file.tell() + chunk.total_compressed_size
    while file.tell() < end:
        header = read_struct(file)
        page = header.get(DICTIONARY_PAGE) or header[DATA_PAGE_V2]
        levels = page.get(LEVELS_SIZE, 0)
        plain_size = header[PLAIN_SIZE] - levels if page.get(IS_COMPRESSED, True) else 0
        ids = page[VALUE_COUNT] if counted and page.get(ENCODING) != RLE_DICTIONARY else 0
        yield Piece(file.tell() + levels, header[STORED_SIZE] - levels, plain_size, ids)
        file.seek(file.tell() + header[STORED_SIZE])


def parquet_pieces(work: Workload) -> tuple[list[Piece], str]:
    """The pages of the columns that the workload needs, and their codec."""
    metadata = pq.read_metadata(work.path)
    columns = [metadata.schema.names.index(name) for name in (work.column, *work.by)]
    pieces: list[Piece] = []
    with open(work.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        for group, column in itertools.product(range(metadata.num_row_groups), columns):
            pieces += chunk_pages(mapped, metadata.row_group(group).column(column), column == columns[0])
    return pieces, metadata.row_group(0).column(columns[0]).compression.lower()


def text_pieces(work: Workload) -> list[Piece]:
    size = work.path.stat().st_size
    starts = range(0, size, TEXT_PIECE_SIZE)
    return [Piece(start, min(TEXT_PIECE_SIZE, size - start), ids=work.rows // len(starts)) for start in starts]


def measure_floor(work: Workload, threads: int) -> Floor:
    def seconds(mode: str, pieces: list[Piece]) -> float:
        command = [str(ROOT / "build/bench/bench_floor"), mode, str(threads), str(work.path)]
        listing = b"".join(struct.pack("4Q", *piece) for piece in pieces)
        return best_of(lambda: float(subprocess.check_output(command, input=listing)))

    codec: float | None
    if work.path.suffix == ".parquet":
        pieces, name = parquet_pieces(work)
        codec = seconds(name, pieces)
    else:
        pieces = text_pieces(work)
        codec = seconds("gzip", [Piece(0, work.path.stat().st_size)]) if work.path.suffix == ".gz" else None
    return Floor(min(seconds("pread", pieces), seconds("map", pieces)), codec, seconds("hash", pieces))
