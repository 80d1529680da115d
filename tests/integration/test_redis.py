"""Interchange with a real redis-server, on a Unix socket."""

import subprocess
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pytest
from interchange import INTEGERS, SIZE_PAIRS, TEXTS, System, numbers


def encode(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


class Redis(System):
    name = "redis"

    def __init__(self, socket):
        self.socket = socket

    def cli(self, *arguments, stdin=b""):
        words = ["redis-cli", "-e", "-s", self.socket, *arguments]
        return subprocess.run(words, input=stdin, capture_output=True, check=True, timeout=60).stdout

    def get(self, key):
        return self.cli("--raw", "GET", key).removesuffix(b"\n")

    def sketch(self, ids):
        self.cli("--pipe", stdin=encode("DEL", "a") + encode("PFADD", "a", *ids.drop_null().to_pylist()))
        return self.get("a")

    def union(self, first, second):
        self.cli("--pipe", stdin=encode("SET", "a", first) + encode("SET", "b", second) + encode("PFMERGE", "a", "b"))
        return self.get("a")

    def estimate(self, sketch):
        self.cli("-x", "SET", "a", stdin=sketch)
        return int(self.cli("PFCOUNT", "a"))

    def state(self, sketch):
        self.cli("-x", "SET", "a", stdin=sketch)
        registers = bytes(map(int, self.cli("PFDEBUG", "GETREG", "a").split()))
        assert len(registers) == 16384
        return registers


@pytest.fixture(scope="module")
def redis():
    # Not pytest's folder, whose name can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        flags = ["--port", "0", "--unixsocket", socket, "--save", "", "--logfile", "log"]
        with subprocess.Popen(["redis-server", *flags], cwd=folder) as server:
            try:
                deadline = time.monotonic() + 60
                while not socket.exists():
                    assert server.poll() is None and time.monotonic() < deadline, Path(folder, "log").read_text()
                    time.sleep(0.02)
                yield Redis(socket)
            finally:
                server.kill()


@pytest.mark.parametrize("size", [0, 1, 300, 2500, 60_000])
def test_the_same_ids_give_the_same_registers(headcount, redis, size):
    redis.assert_equal_states(headcount, numbers(0, size))


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([*TEXTS, None]),
        pa.array(INTEGERS),
        pa.array(INTEGERS[:6], pa.int32()),
        pa.array([0, 2**64 - 1], pa.uint64()),
        pa.array([b"\0", b"\xff\r\n"]),
    ],
    ids=lambda ids: str(ids.type),
)
def test_each_type_is_hashed_as_redis_does(headcount, redis, ids):
    redis.assert_equal_states(headcount, ids)


@pytest.mark.parametrize(("our_size", "their_size"), SIZE_PAIRS)
def test_a_union_counts_shared_ids_once(headcount, redis, our_size, their_size):
    redis.assert_shared_ids_count_once(headcount, our_size, their_size)


@pytest.mark.parametrize("size", [50, 20_000])
def test_redis_goes_on_counting_in_an_exported_sketch_and_its_client_prints_an_importable_one(headcount, redis, size):
    Path("ids.csv").write_text("id\n" + "".join(f"{number}\n" for number in range(size)))
    headcount.count("ids.csv", "--hash", "redis", "-o", "ours.hcs")
    redis.cli("-x", "SET", "users", stdin=redis.export(headcount))
    assert redis.cli("PFADD", "users", *map(str, range(50))) == b"0\n"
    assert redis.cli("PFADD", "users", *(f"new{number}" for number in range(50))) == b"1\n"
    (row,) = headcount.json("import", "-", "--from", "redis", stdin=redis.cli("--raw", "GET", "users"))
    assert row["estimate"] == pytest.approx(int(redis.cli("PFCOUNT", "users")), rel=0.001)
    assert row["estimate"] == pytest.approx(size + 50, rel=0.03)
