"""Writes small archives, one within another, into the folder named."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
from pathlib import Path

TEXT = b"id\n1\n2\n"


def zipped(inner: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {"k=1/a.csv": TEXT, "_j=2/a.csv": TEXT, "b.tar": inner}.items():
            archive.writestr(name, content)
    return file.getvalue()


file = io.BytesIO()
with tarfile.open(fileobj=file, mode="w", format=tarfile.USTAR_FORMAT) as archive:
    entry = tarfile.TarInfo("./d/a.csv")
    entry.size = len(TEXT)
    archive.addfile(entry, io.BytesIO(TEXT))
tar = file.getvalue()[:2048]
seeds = [tar, gzip.compress(tar), lzma.compress(tar), bz2.compress(TEXT), zipped(tar), zipped(zipped(TEXT))]
for number, seed in enumerate(seeds):
    Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
