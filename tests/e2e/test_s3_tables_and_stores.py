"""Tables that are read from a bucket, and sketches that are written to one, against a mock that checks signatures."""

import base64
import hashlib
import re
import threading
import uuid
from pathlib import Path

import pytest
from made_tables import Delta, Iceberg
from mock_server import MockServer, isolate
from small_files import by_group, write_ids


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MockServer() as mock:
        isolate(monkeypatch, mock.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "KEYID")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        yield mock
        assert all(request.signer({"KEYID": "secret"}) for request in mock.requests)


def write_tables():
    delta = Delta("lake/delta", {"id": "long"})
    files = [delta.add(f"{name}.parquet", {"id": [1, 2, ord(name)]}) for name in "ABz"]
    delta.commit(*files)
    delta.commit(*delta.delete(files[0], [2]), {"remove": files[1]["add"]})
    iceberg = Iceberg("lake/iceberg", {"id": "long"})
    iceberg.delete_positions({iceberg.add({"id": [3, 4, 5]}): [0], iceberg.add({"id": [6]}): [0]})
    iceberg.delete_equal({"id": [4]})
    iceberg.commit()


@pytest.mark.parametrize("page_size", [2, 1000])
def test_a_table_in_a_bucket_is_what_it_is_on_a_disk(headcount, server, page_size):
    write_tables()
    server.add_folder(".")
    server.page_size = page_size
    distinct = {
        "lake/delta": 3,
        "lake/iceberg/": 1,
        "lake/iceberg/metadata/v1.metadata.json": 1,
        "lake": 4,
        "lake/d*": 3,
    }
    for path, count in distinct.items():
        row = headcount.count(f"s3://bucket/{path}", "-c", "id")
        assert row == headcount.count(path, "-c", "id") and row["estimate"] == count, path
    assert "/bucket/lake/delta/B.parquet" not in {request.path for request in server.requests}


def test_a_listing_in_any_order_gives_the_same_table(headcount, server):
    write_tables()
    server.add_folder(".")
    listing = server.listing

    def reversed_listing(query):
        first, *entries = re.split(b"(?=<Contents>)|(?=<EncodingType>)", listing(query))
        return b"".join([first, *entries[-2::-1], entries[-1]] if len(entries) > 1 else [first, *entries])

    server.listing = reversed_listing
    assert headcount.count("s3://bucket/lake", "-c", "id") == headcount.count("lake", "-c", "id")


def test_a_tables_files_are_refused_also_where_its_log_cannot_be_listed(headcount, server):
    table = Delta("t", {"id": "long", "day": "long"}, ["day"])
    name = f"day=1/part-0-{uuid.UUID(int=1)}.parquet"
    table.commit(table.add(name, {"id": [1]}, {"day": "1"}))
    server.add_folder(".")
    for cause in ("Delta", "403"):
        for path in ("day=1/", "day=1/part*", name):
            message = headcount.refusal("count", f"s3://bucket/t/{path}", "-c", "id")
            assert cause in message and "--as-files" in message
            assert headcount.count(f"s3://bucket/t/{path}", "-c", "id", "--as-files")["estimate"] == 1
        server.intercept = lambda request: "day=1" not in request.query.get("prefix", "day=1") and request.answer(403)


def test_a_log_of_over_256_mib_is_read(headcount, server):
    table = Delta("t", {"id": "long"})
    table.commit(table.add("a.parquet", {"id": [1]}))
    server.add_folder(".")
    server.files[f"/bucket/{table.log(1)}"] += b" " * (257 << 20)
    assert headcount.count("s3://bucket/t")["estimate"] == 1


def test_a_write_has_a_checksum_and_the_requester_can_agree_to_pay(headcount, server, monkeypatch):
    server.intercept = lambda request: (
        request.headers["x-amz-request-payer"] != "requester" and request.answer(403, b"<Code>AccessDenied</Code>")
    )
    command = ("count", write_ids("a.csv", [1]), "-o", "s3://bucket/a.hcs")
    assert "AWS_REQUEST_PAYER=requester" in headcount.refusal(*command)
    monkeypatch.setenv("AWS_REQUEST_PAYER", "requester")
    headcount.json(*command)
    (put,) = (request for request in server.requests if request.method == "PUT")
    assert base64.b64decode(put.headers["Content-MD5"]) == hashlib.md5(put.body).digest()


def test_a_long_log_is_fetched_side_by_side_and_replayed_in_order(headcount, server):
    table = Delta("t", {"id": "long"})
    files = [table.add(f"{number}.parquet", {"id": range(number + 1)}) for number in range(2)]
    for version in range(40):
        table.commit(files[version % 2], {"remove": files[1 - version % 2]["add"]})
    server.add_folder(".")
    together = threading.Barrier(2, timeout=60)
    server.intercept = lambda request: request.path.endswith(("01.json", "02.json")) and together.wait() < 0
    assert headcount.count("s3://bucket/t")["values"] == 2 and not together.broken
    server.intercept = lambda request: request.path.endswith("20.json") and request.answer(404)
    assert "20.json" in headcount.refusal("count", "s3://bucket/t")


def test_a_stores_parts_are_fetched_side_by_side(headcount, server):
    for day in range(20):
        write_ids(f"events/day={day}/a.csv", [day, 99])
    night = ("count", "events", "--by", "day", "--store", "s3://bucket/store")
    first = headcount.json(*night)
    together = threading.Barrier(2, timeout=60)
    server.intercept = lambda request: re.search("day(=|%3D)[78][.]", request.path) and together.wait() < 0
    assert headcount.json(*night) == headcount.json("report", "s3://bucket/store", "--by", "day") == first
    assert not together.broken
    server.intercept = lambda request: re.search("day(=|%3D)12[.]", request.path) and request.answer(403)
    assert "day=12." in headcount.refusal("report", "s3://bucket/store")


def test_a_local_table_contacts_no_host(headcount, server):
    table = Iceberg("t", {"id": "long"})
    table.add({"id": [1]}, file_path="s3://bucket/other/a.parquet")
    table.commit()
    assert "outside its folder" in headcount.refusal("count", "t")
    assert not server.requests


def test_a_table_in_a_bucket_reads_no_local_file(headcount, server):
    table = Delta("t", {"id": "long"})
    table.commit({"add": table.add("a.parquet", {"id": [1]})["add"] | {"path": Path("t/a.parquet").resolve().as_uri()}})
    server.add_folder(".")
    assert "outside its folder" in headcount.refusal("count", "s3://bucket/t")


def test_a_sketch_file_is_written_to_a_bucket(headcount, server):
    for ids in ([1], [1, 2]):
        headcount.count(write_ids("a.csv", ids), "-o", "s3://bucket/a+b.hcs")
        headcount.count("a.csv", "-o", "a.hcs")
        assert server.files["/bucket/a+b.hcs"] == Path("a.hcs").read_bytes()


def test_a_write_whose_answer_is_lost_is_no_conflict(headcount, server):
    def lose_first_answer(request):
        if request.method == "PUT" and request.path not in server.files:
            server.files[request.path] = request.body
            return request.hang_up()

    server.intercept = lose_first_answer
    headcount.count(write_ids("a.csv", [1]), "-o", "s3://bucket/a.hcs")
    assert [request.method for request in server.requests].count("PUT") == 2


@pytest.mark.parametrize(
    "flags", [["-o", "s3://bucket/a.hcs", "--update"], ["--store", "s3://bucket/s"]], ids=["update", "store"]
)
@pytest.mark.parametrize("exists", [False, True])
def test_a_run_does_not_undo_one_that_wrote_meanwhile(headcount, server, flags, exists):
    write_ids("in/day=1/a.csv", [1])
    if exists:
        headcount.count("in", "-c", "id", *flags)
    write_ids("in/day=1/b.csv", [2])

    def let_another_run_finish(request):
        if request.method == "PUT" and request.path.endswith(".hcs"):
            server.intercept = lambda request: False
            write_ids("in/day=1/c.csv", [3])
            headcount.count("in", "-c", "id", *flags)

    server.intercept = let_another_run_finish
    done = headcount.run("count", "in", "-c", "id", *flags)
    assert done.returncode == 1 and b"another run" in done.stderr
    assert headcount.json("report", flags[1])[0]["estimate"] == 3


def test_a_store_in_a_bucket_follows_a_table_and_forgets(headcount, server):
    def night():
        server.add_folder("t")
        return by_group(headcount.json("count", "s3://bucket/t", "-c", "id", "--by", "day", "--store", "s3://bucket/s"))

    table = Delta("t", {"id": "long", "day": "long"}, ["day"])
    files = [table.add(f"{day}.parquet", {"id": [1, 2]}, {"day": day}) for day in "123"]
    table.commit(*files)
    assert night() == {"1": 2, "2": 2, "3": 2}
    table.commit(*table.delete(files[0], [0]), {"remove": files[1]["add"]})
    assert night() == {"1": 1, "3": 2}
    assert headcount.run("forget", "s3://bucket/s", "--where", "day = 3").returncode == 0
    assert night() == by_group(headcount.json("report", "s3://bucket/s", "--by", "day")) == {"1": 1}
