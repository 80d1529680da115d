"""s3:// inputs against SeaweedFS, which checks signatures. boto3 writes the objects."""

import itertools
import json
import os
import random
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from made_tables import Delta
from mock_server import MockServer

KEY_ID, SECRET_KEY = "HEADCOUNTTEST", "made/up+for=this/test"
PORT_FLAGS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def free_ports(count):
    """From below the range that the system hands out, where another test's connection could take one meanwhile."""
    return itertools.islice(filter(is_free, range(random.randrange(20_000, 30_000), 32_768)), count)


def start_seaweed(folder, ports, log):
    identity = {"name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET_KEY}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = [f"{flag}={port}" for flag, port in ports.items()]
    flags += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"]
    flags += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"]
    flags += ["-dir=.", "-filer.localSocket=filer.sock", "-volume.minFreeSpace=0", "-master.volumeSizeLimitMB=128"]
    flags += ["-master.raftHashicorp", "-master.electionTimeout=1s"]
    return subprocess.Popen(["weed", "server", *flags], cwd=folder, stdout=log, stderr=log)


def connect(endpoint, attempts):
    config = botocore.config.Config("us-east-1", "s3v4", retries={"total_max_attempts": attempts, "mode": "standard"})
    return boto3.session.Session().client("s3", endpoint_url=endpoint, config=config)


def wait_until_writable(client, server, log_path):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="bucket")
            return client.put_object(Bucket="bucket", Key="ready", Body=b"1")
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            time.sleep(0.2)
    pytest.fail("SeaweedFS did not start:\n" + log_path.read_text()[-3000:])


@pytest.fixture(scope="module", autouse=True)
def s3(tmp_path_factory):
    """A client. While it lives, the environment names its server and no other."""
    folder = tmp_path_factory.mktemp("seaweed")
    ports = dict(zip(PORT_FLAGS, free_ports(len(PORT_FLAGS)), strict=True))
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
    with pytest.MonkeyPatch.context() as environment, open(folder / "log", "w") as log:
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                environment.delenv(name)
        environment.setenv("AWS_CONFIG_FILE", os.devnull)
        environment.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        environment.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server = start_seaweed(folder, ports, log)
        try:
            environment.setenv("AWS_ENDPOINT_URL", endpoint)
            environment.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
            environment.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
            wait_until_writable(connect(endpoint, attempts=1), server, folder / "log")
            # A young SeaweedFS now and then answers an upload with an internal error.
            yield connect(endpoint, attempts=8)
        finally:
            server.kill()
            server.wait()


@pytest.fixture(params=["Debian", "conda-forge"])
def libcurl(request, headcount, monkeypatch):
    """conda-forge's is the newest, and lies beside SeaweedFS."""
    if request.param == "conda-forge":
        library = Path(shutil.which("weed")).parents[1] / "lib/libcurl.so.4"
        assert library.exists()
        monkeypatch.setenv("LD_PRELOAD", str(library))


def lines(*ids):
    return ("id\n" + "".join(f"{number}\n" for number in ids)).encode()


def upload(s3, objects):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: s3.put_object(Bucket="bucket", Key=key, Body=objects[key]), objects))


def totals(row):
    return row["estimate"], row["values"]


def test_large_objects_give_the_bytes_of_a_local_run(headcount, s3, libcurl):
    rng = np.random.default_rng(1)
    ids = rng.integers(2**62, size=1_500_000)
    pq.write_table(pa.table({"other": ids[::-1], "id": ids}), "a.parquet")
    Path("a.csv").write_bytes(lines(*ids.tolist()))
    headcount.count("a.parquet", "-c", "id", "-o", "local.hcs")
    for name in ("a.parquet", "a.csv"):
        s3.upload_file(name, "bucket", f"large/{name}")  # in parts, which gives another form of ETag
    for url in ("s3://bucket/large/a.parquet", "s3://bucket/large/*.parquet", "s3://bucket/large/*.csv"):
        headcount.count(url, "-c", "id", "-o", "remote.hcs", "--threads", 3)
        assert Path("remote.hcs").read_bytes() == Path("local.hcs").read_bytes(), url


def test_wrong_keys_are_refused_and_not_shown(headcount, s3, libcurl, monkeypatch):
    upload(s3, {"private/a.csv": lines(1)})
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY + "x")
    for url in ("s3://bucket/private/a.csv", "s3://bucket/private/"):
        message = headcount.refusal("count", url)
        assert "403 (SignatureDoesNotMatch)" in message and SECRET_KEY not in message and KEY_ID not in message
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "403 (AccessDenied)" in headcount.refusal("count", "s3://bucket/private/a.csv")


def test_what_is_missing_is_named(headcount):
    assert "NoSuchKey" in headcount.refusal("count", "s3://bucket/nothing.csv")
    assert "NoSuchBucket" in headcount.refusal("count", "s3://nowhere/a/")
    assert "no file to read" in headcount.refusal("count", "s3://bucket/nothing/*.csv")


def test_awkward_keys_are_signed_and_listed(headcount, s3, libcurl):
    names = [
        "a b",
        "a+b",
        "a%20b",
        "100%",
        "a&b=c",
        "q?x",
        "a#b",
        "<x>'\"",
        "a*b",
        "a[1]",
        "é漢🙂",
        "~!$(),;:@^`{|}",
        "t\tb",
    ]
    upload(s3, {f"awkward/{name}/{name}.csv": lines(number) for number, name in enumerate(names)})
    for name in names:
        for key in (f"{name}/{name}.csv", name, f"{name}/"):
            assert totals(headcount.count(f"s3://bucket/awkward/{key}", "-c", "id")) == (1, 1), key
    assert totals(headcount.count("s3://bucket/awkward", "-c", "id")) == (len(names), len(names))


def test_a_listing_goes_past_a_thousand_objects(headcount, s3):
    # The page ends inside day=1, and the names beside it sort differently as keys and as folders.
    sizes = {"1": 1020, "1-b": 2, "1b": 3, "2": 5}
    keys = [f"many/day={day}/part +{part}.csv" for day, size in sizes.items() for part in range(size)]
    upload(s3, {key: lines(number) for number, key in enumerate(keys)})

    def counts(*tests):
        rows = headcount.json("count", "s3://bucket/many", "-c", "id", "--by", "day", *tests)
        return {row["group"]["day"]: totals(row) for row in rows}

    assert counts() == {day: (size, size) for day, size in sizes.items()}
    assert counts("--where", "day!=1") == {day: (size, size) for day, size in sizes.items() if day != "1"}


def test_folders_and_globs_mean_what_they_mean_on_a_disk(headcount, s3):
    paths = ["a.csv", "b.txt", "_x.csv", ".x.csv", "d1/a.csv", "d1/e/b.csv", "d2/c.csv", "d2/_tmp/a.csv", "d.csv/p-0"]
    # Each file has as many rows as a power of two, so that the total tells which were read.
    objects = {f"tree/{path}": lines(*[number] * 2**number) for number, path in enumerate(paths)}
    objects |= {"tree/d1/empty.csv": b"", "tree/_SUCCESS": b"", "tree2/a.csv": lines(*[99] * 1000)}
    upload(s3, objects | {"tree/marker/": b""})
    for key, content in objects.items():
        Path(key).parent.mkdir(parents=True, exist_ok=True)
        Path(key).write_bytes(content)
    globs = ["*", "*.csv", "*/*.csv", "**", "**/*.csv", "**/a.csv", "d?", "d[12]/a*", "_*", "*/_tmp", "d*/**/b.*"]
    for pattern in ["tree", "tree/", "tree/_x.csv", "tree/d2/_tmp", "tre*/a.csv", *(f"tree/{glob}" for glob in globs)]:
        assert headcount.count(f"s3://bucket/{pattern}") == headcount.count(pattern), pattern


@pytest.mark.parametrize(
    ("kind", "log"),
    [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")],
)
def test_the_files_of_a_table_are_not_read_without_its_log(headcount, s3, kind, log):
    pq.write_table(pa.table({"id": [1]}), "a.parquet")
    file = "t/data/day=1/a.parquet"
    upload(s3, {f"lake-{kind}/t/{log}": b"{}", f"lake-{kind}/{file}": Path("a.parquet").read_bytes()})
    for pattern in [file, "t/data", "t/data/day=1/", "t/da*", "*/data/**/*.parquet"] + ["", "t"] * (kind == "Hudi"):
        assert f"{kind} table" in headcount.refusal("count", f"s3://bucket/lake-{kind}/{pattern}", "-c", "id"), pattern
    assert totals(headcount.count(f"s3://bucket/lake-{kind}/{file}", "-c", "id", "--as-files")) == (1, 1)


def test_a_presigned_url_needs_no_keys(headcount, s3, monkeypatch):
    upload(s3, {"signed/day=1/a b.csv": lines(1, 2, 2)})
    url = s3.generate_presigned_url("get_object", {"Bucket": "bucket", "Key": "signed/day=1/a b.csv"})
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert totals(headcount.count(url, "-c", "id", "--where", "day=1")) == (2, 3)
    message = headcount.refusal("count", url.replace("X-Amz-Expires=3600", "X-Amz-Expires=3601"), "-c", "id")
    assert "403" in message and "X-Amz" not in message


def test_an_update_reads_only_new_objects_and_notices_a_changed_one(headcount, s3):
    update = ("s3://bucket/nightly", "-o", "all.hcs", "--update")
    upload(s3, {"nightly/1.csv": lines(1, 2)})
    assert totals(headcount.count(*update)) == (2, 2)
    upload(s3, {"nightly/2.csv": lines(2, 3)})
    assert totals(headcount.count(*update)) == (3, 4)
    upload(s3, {"nightly/1.csv": lines(1, 9)})
    assert "s3://bucket/nightly/1.csv" in headcount.refusal("count", *update)


def test_saved_sketches_are_read_from_a_bucket(headcount, s3):
    for day in (1, 2):
        Path("a.csv").write_bytes(lines(0, day))
        headcount.count("a.csv", "-o", "a.hcs")
        s3.upload_file("a.hcs", "bucket", f"sketches/{day}.hcs")
    (row,) = headcount.json("report", "s3://bucket/sketches/*.hcs")
    assert totals(row) == (3, 4)


def test_a_table_is_counted_into_a_store_in_a_bucket(headcount, s3, libcurl, tmp_path):
    root = f"{tmp_path.name} a+b"

    def night():
        upload(s3, {f"{root}/{path}": path.read_bytes() for path in Path("t").rglob("*") if path.is_file()})
        store = ("--store", f"s3://bucket/{root}/store")
        return [
            row["estimate"]
            for row in headcount.json("count", f"s3://bucket/{root}/t", "-c", "id", "--by", "day", *store)
        ]

    table = Delta("t", {"id": "long", "day": "long"}, ["day"])
    files = [table.add(f"{day}.parquet", {"id": [1, 2]}, {"day": day}) for day in "12"]
    table.commit(*files)
    assert night() == [2, 2]
    table.commit(*table.delete(files[0], [0]), {"remove": files[1]["add"]})
    assert night() == [1]


def test_a_write_does_not_replace_what_another_run_wrote_meanwhile(headcount, s3, libcurl, tmp_path):
    """The first run waits for its input, from a server of its own, while the second one finishes."""
    update = ("-o", f"s3://bucket/{tmp_path.name}.hcs", "--update")
    Path("a.csv").write_bytes(lines(1, 2))

    def let_another_run_finish(request):
        if len(request.range) == len(lines(*range(100))):
            headcount.count("a.csv", *update)

    with MockServer() as server:
        server.intercept = let_another_run_finish
        done = headcount.run("count", server.add("/b.csv", lines(*range(100))), *update)
    assert done.returncode == 1 and b"another run" in done.stderr
    assert totals(headcount.json("report", update[1])[0]) == (2, 2)
