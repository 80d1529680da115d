"""What must hold between headcount and any other system. The system itself reads and unites all sketches."""

from abc import ABC, abstractmethod
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# Texts of each length up to three blocks of MurmurHash3, with bytes that are negative as a signed char.
TEXTS = ["", "42", "042", "Zoë", "日本語", "6F9619FF-8B86-D011-B42D-00C04FC964FF"]
TEXTS += [text for size in range(1, 50) for text in ("x" * size, "y" * (size - 1) + "é")]
INTEGERS = [0, 1, -1, 42, 2**31 - 1, -(2**31), 2**31, 2**63 - 1, -(2**63)]


def numbers(first, end):
    return pa.array([number * 7919 - 1000 for number in range(first, end)], pa.int64())


def count(headcount, ids, *flags, output="ours.hcs"):
    pq.write_table(pa.table({"id": ids}), "ids.parquet")
    return headcount.count("ids.parquet", *flags, "-o", output)


class System(ABC):
    name: str
    count_flags = ()
    export_flags = ()

    @abstractmethod
    def sketch(self, ids):
        """The bytes of the system's sketch of an Arrow array."""

    @abstractmethod
    def union(self, first, second): ...

    @abstractmethod
    def estimate(self, sketch): ...

    @abstractmethod
    def state(self, sketch):
        """The registers or the hashes, whatever the encoding."""

    def count(self, headcount, ids):
        """Leaves ours.hcs."""
        has_text = pa.types.is_string(ids.type) or pa.types.is_binary(ids.type)
        return count(headcount, ids, "--hash", self.name, *self.count_flags, *["--text-as=text"] * has_text)

    def export(self, headcount, path="ours.hcs"):
        done = headcount.run("export", path, "--as", self.name, *self.export_flags)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def load(self, headcount, sketch):
        """Leaves theirs.hcs."""
        Path("theirs").write_bytes(sketch)
        (row,) = headcount.json("import", "theirs", "--from", self.name, "-c", "id", "-o", "theirs.hcs")
        return row

    def assert_equal_states(self, headcount, ids):
        theirs = self.sketch(ids)
        expected = self.state(theirs)
        self.count(headcount, ids)
        assert self.state(self.export(headcount)) == expected
        self.load(headcount, theirs)
        assert self.state(self.export(headcount, "theirs.hcs")) == expected

    def assert_shared_ids_count_once(self, headcount, our_size, their_size):
        """Half of the smaller set is in both."""
        shared = min(our_size, their_size) // 2
        total = our_size + their_size - shared
        self.count(headcount, numbers(0, our_size))
        theirs = self.sketch(numbers(our_size - shared, total))
        expected = self.state(self.sketch(numbers(0, total)))

        united_there = self.union(self.export(headcount), theirs)
        assert self.state(united_there) == expected
        assert self.estimate(united_there) == pytest.approx(total, rel=0.06)

        self.load(headcount, theirs)
        (row,) = headcount.json("merge", "ours.hcs", "theirs.hcs", "-o", "both.hcs")
        assert self.state(self.export(headcount, "both.hcs")) == expected
        assert row["estimate"] == pytest.approx(total, rel=0.06)
        assert row["values"] is None


SIZE_PAIRS = [(4, 4), (100, 100), (1000, 1000), (6, 30_000), (30_000, 6), (40_000, 40_000)]
