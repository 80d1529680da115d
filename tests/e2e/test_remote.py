"""URLs as inputs, against a mock that misbehaves. tests/integration has the same against a real S3 server."""

import gzip
import io
import itertools
import os
import ssl
import subprocess
import threading
import time
from email.utils import formatdate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mock_server import MockServer, etag, isolate

SECRET = "hunter2"


def lines(ids):
    return b"id\n" + b"".join(b"%d\n" % number for number in ids)


SMALL = lines(range(100))
# Past the size that is fetched whole, so that its middle takes requests of its own.
LARGE = lines(range(10**9, 10**9 + 1000)) + b"1000000000\n" * 99_000


def is_in_the_middle(request):
    return bool(request.range) and request.range.start < len(LARGE) // 2 < request.range.stop


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MockServer() as mock:
        isolate(monkeypatch, mock.url)
        yield mock


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "KEYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"key-{SECRET}")
    monkeypatch.setenv("AWS_SESSION_TOKEN", f"token-{SECRET}")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", f"{path}.key", "-out", path], check=True, capture_output=True)
    return str(path)


@pytest.fixture
def secure_server(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, f"{certificate}.key")
    with MockServer(tls) as mock:
        yield mock


@pytest.fixture(scope="module")
def wide_parquet():
    rng = np.random.default_rng(1)
    table = pa.table({name: rng.integers(2**62, size=400_000) for name in ("before", "id", "after")})
    file = io.BytesIO()
    pq.write_table(table, file, row_group_size=100_000, use_dictionary=False)
    return file.getvalue()


def totals(row):
    return row["estimate"], row["values"]


def test_a_local_run_does_not_load_libcurl(headcount, server):
    Path("a.csv").write_bytes(SMALL)
    loading = {"env": os.environ | {"LD_DEBUG": "libs"}}
    assert b"libcurl" not in headcount.run("count", "a.csv", **loading).stderr
    assert b"libcurl" in headcount.run("count", server.add("/a.csv", SMALL), **loading).stderr


@pytest.mark.parametrize("content", [SMALL, LARGE, gzip.compress(LARGE, 0), b"id\n1\n"], ids=len)
def test_a_url_gives_what_the_file_gives(headcount, server, content):
    Path("a").write_bytes(content)
    assert headcount.count(server.add("/a", content)) == headcount.count("a")


def test_only_the_footer_and_the_wanted_column_are_fetched(headcount, server, wide_parquet):
    Path("a.parquet").write_bytes(wide_parquet)
    url = server.add("/a.parquet", wide_parquet)
    assert headcount.count(url, "-c", "id") == headcount.count("a.parquet", "-c", "id")
    assert sum(request.sent for request in server.requests) < len(wide_parquet) / 3 + 200_000
    assert len(server.requests) <= 3 + 4  # the probe, both ends, and each row group's chunk


def test_one_thread_fetches_ranges_side_by_side(headcount, server):
    url = server.add("/a.csv", LARGE + b"1000000000\n" * 800_000)
    arrivals, together = itertools.count(), threading.Barrier(2, timeout=60)

    def wait_for_another(request):
        if len(request.range) > 1 << 20 and next(arrivals) < 2:
            together.wait()

    server.intercept = wait_for_another
    assert totals(headcount.count(url, "--threads", 1)) == (1000, 900_000)
    assert next(arrivals) >= 2 and not together.broken


def test_many_objects_share_a_few_connections(headcount, server):
    for number in range(40):
        server.add(f"/bucket/{number}.csv", lines([number]))
    assert totals(headcount.count("s3://bucket", "--threads", 2)) == (40, 40)
    assert len(server.requests) == 1 + 40
    assert len({request.connection for request in server.requests}) <= 2


def test_a_signed_url_keeps_its_query_and_its_folders_are_columns(headcount, server):
    server.add("/day=mon/a b.csv", SMALL)
    row = headcount.count(f"{server.url}/day%3Dmon/a b.csv?scope=x=1/y%2B", "-c", "id", "--by", "day")
    assert (row["group"], row["estimate"]) == ({"day": "mon"}, 100)
    assert {request.query["scope"] for request in server.requests} == {"x=1/y+"}


@pytest.mark.parametrize(
    "fault",
    [
        lambda request: request.answer(500),
        lambda request: request.answer(503, b"<Error><Code>SlowDown</Code></Error>" + b" " * 5000),
        lambda request: request.answer(429),
        lambda request: request.answer(400, b"<Error><Code>RequestTimeout</Code></Error>"),
        lambda request: request.hang_up(),
        lambda request: request.answer_range(b"7" * len(LARGE), cut_at=1000),
    ],
    ids=["500", "503", "429", "RequestTimeout", "no answer", "half an answer"],
)
def test_a_passing_fault_is_tried_again(headcount, server, fault):
    faults = [fault, fault]
    server.intercept = lambda request: is_in_the_middle(request) and faults and faults.pop()(request)
    assert totals(headcount.count(server.add("/a.csv", LARGE))) == (1000, 100_000)
    assert not faults


def test_a_date_in_retry_after_is_waited_for(headcount, server):
    times = []

    def refuse_once(request):
        times.append(time.time())
        return len(times) == 1 and request.answer(503, headers={"Retry-After": formatdate(times[0] + 2, usegmt=True)})

    server.intercept = refuse_once
    headcount.count(server.add("/a.csv", SMALL))
    assert times[1] >= int(times[0]) + 1.9


def test_a_server_may_send_less_of_a_range_than_was_asked_for(headcount, server):
    server.intercept = lambda request: setattr(request, "range", request.range[:50_000])
    assert totals(headcount.count(server.add("/a.csv", LARGE))) == (1000, 100_000)


@pytest.mark.parametrize(("code", "cause"), [("InvalidObjectState", "archived"), ("RequestTimeTooSkewed", "clock")])
def test_a_refusal_that_is_not_the_fault_of_the_keys_does_not_blame_them(headcount, server, keys, code, cause):
    server.add("/bucket/a.csv", SMALL)
    server.intercept = lambda request: request.range and request.answer(403, f"<Code>{code}</Code>".encode())
    for url in ("s3://bucket/a.csv", "s3://bucket/"):
        message = headcount.refusal("count", url)
        assert cause in message and "AWS_" not in message


@pytest.mark.parametrize("obeys_accept_encoding", [True, False])
@pytest.mark.parametrize("url", ["s3://bucket/", "s3://bucket/a.csv"])
def test_a_store_may_decompress_an_object_on_the_way(headcount, server, keys, url, obeys_accept_encoding):
    stored = gzip.compress(LARGE)
    server.add("/bucket/a.csv", stored)

    def transcode(request):
        if request.query or (obeys_accept_encoding and "gzip" in request.headers.get("Accept-Encoding", "")):
            return False
        return request.answer(200, LARGE, {"ETag": "W/" + etag(stored)})

    server.intercept = transcode
    assert totals(headcount.count(url)) == (1000, 100_000)
    assert not any("accept-encoding" in request.headers["Authorization"] for request in server.requests)


def test_an_encoding_that_cannot_be_read_is_named(headcount, server):
    server.intercept = lambda request: request.answer_range(SMALL, {"Content-Encoding": "br"})
    assert "Content-Encoding is br" in headcount.refusal("count", server.url + "/a.csv")


@pytest.mark.parametrize(
    ("body", "headers"),
    [(LARGE, {"ETag": '"new"'}), (LARGE[:-11], {}), (LARGE[:-11], {"Content-Length": None, "Connection": "close"})],
    ids=["etag", "size", "unstated size"],
)
def test_a_stream_that_changes_after_its_probe_is_an_error(headcount, server, body, headers):
    server.intercept = lambda request: (
        request.answer(200, LARGE, {"ETag": '"old"'}) if request.range else request.answer(200, body, headers)
    )
    assert "the file changed" in headcount.refusal("count", server.url + "/a.csv")


def test_a_lasting_fault_ends_the_run(headcount, server, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "3")
    server.intercept = lambda request: request.answer(503, b"<Error><Code>SlowDown</Code></Error>")
    message = headcount.refusal("count", "s3://bucket/a.csv")
    assert "s3://bucket/a.csv: cannot read, after 3 attempts: the server answers HTTP 503 (SlowDown)" in message
    assert len(server.requests) == 3


def test_a_missing_file_is_not_tried_again(headcount, server):
    assert "/a.csv: cannot open: the server answers HTTP 404" in headcount.refusal("count", server.url + "/a.csv")
    assert len(server.requests) == 1


@pytest.mark.parametrize("url", ["{}/bucket/a.csv", "s3://bucket/a.csv", "s3://bucket/"])
@pytest.mark.parametrize(
    ("new", "cause"),
    [(LARGE.replace(b"1", b"2"), "changed"), (LARGE + b"1\n", "changed"), (b"", "changed"), (None, "was deleted")],
    ids=["same size", "longer", "emptied", "deleted"],
)
def test_an_object_that_changes_midway_is_an_error(headcount, server, url, new, cause):
    server.add("/bucket/a.csv", LARGE)
    server.intercept = lambda request: is_in_the_middle(request) and server.files.update({request.path: new})
    assert f"a.csv: the file {cause} while it was read" in headcount.refusal("count", url.format(server.url))


def test_without_an_etag_the_date_tells_a_change(headcount, server):
    server.intercept = lambda request: request.answer_range(
        LARGE, {"Last-Modified": f"Thu, 01 Jan 2026 00:00:0{int(is_in_the_middle(request))} GMT"}
    )
    assert "the file changed while it was read" in headcount.refusal("count", server.url + "/a.csv")


@pytest.mark.parametrize(
    "fault",
    [
        lambda request: request.answer(200, LARGE, {"Content-Length": None, "Connection": "close"}),
        lambda request: request.answer(206, b"1\n", {"Content-Range": f"bytes {request.range.start}-9/{len(LARGE)}"}),
        lambda request: request.answer_range(LARGE, {"Content-Range": f"bytes 7-99/{len(LARGE)}"}),
    ],
    ids=["the whole file", "too few", "from elsewhere"],
)
def test_other_bytes_than_were_asked_for_are_an_error(headcount, server, fault):
    server.intercept = lambda request: request.range.stop == len(LARGE) and request.range.start and fault(request)
    assert "the server sends other bytes" in headcount.refusal("count", server.add("/a.csv", LARGE))


def test_a_server_without_ranges_streams_text_and_cannot_serve_parquet(headcount, server, wide_parquet):
    server.intercept = lambda request: request.answer(200, server.files[request.path])
    assert totals(headcount.count(server.add("/a.csv", LARGE))) == (1000, 100_000)
    assert totals(headcount.count(server.add("/a.gz", gzip.compress(SMALL)))) == (100, 100)
    assert "does not send byte ranges" in headcount.refusal("count", server.add("/a.parquet", wide_parquet))


def test_a_stream_that_breaks_off_is_an_error(headcount, server):
    server.intercept = lambda request: request.answer(200, LARGE, cut_at=len(LARGE) - 11)
    assert "a.csv: cannot read" in headcount.refusal("count", server.url + "/a.csv")


def test_an_empty_file_and_a_web_page_are_named_as_such(headcount, server):
    assert "it is empty" in headcount.refusal("count", server.add("/a.csv", b""))
    assert "sends a web page" in headcount.refusal("count", server.add("/b.csv", b"\n\n<!DOCTYPE html>\n<html>\n"))


def test_a_certificate_must_be_trusted(headcount, secure_server, certificate, monkeypatch):
    url = secure_server.add("/bucket/a.csv", SMALL)
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", secure_server.url)
    assert "SSL_CERT_FILE" in headcount.refusal("count", url)
    assert "AWS_CA_BUNDLE" in headcount.refusal("count", "s3://bucket/a.csv")
    assert not secure_server.requests
    monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
    assert totals(headcount.count("s3://bucket/a.csv")) == (100, 100)
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    assert totals(headcount.count(url)) == (100, 100)


def test_a_redirect_leads_only_to_https_and_carries_no_password(
    headcount, server, secure_server, certificate, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    targets = {"/secure": secure_server.add("/a.csv", LARGE), "/plain": server.add("/a.csv", SMALL)}
    server.intercept = lambda request: request.answer(302, b"moved", {"Location": targets[request.path]})
    assert totals(headcount.count(server.url.replace("//", f"//me:{SECRET}@") + "/secure")) == (1000, 100_000)
    assert all("Authorization" in request.headers for request in server.requests)
    assert not any("Authorization" in request.headers for request in secure_server.requests)
    assert "only redirects to https:// are followed" in headcount.refusal("count", server.url + "/plain")
    assert "/a.csv" not in {request.path for request in server.requests}


@pytest.mark.parametrize(
    "command",
    [
        "count {}/missing.csv?key=SECRET",
        "count {}/bad.csv?key=SECRET#SECRET",
        "count {}/a.csv?key=SECRET -c nothing",
        "count {}/a.csv?key=SECRET --stats -o a.hcs",
        "count {}/a.csv?key=SECRET -o a.hcs --update",
        "inspect {}/a.csv?key=SECRET",
        "report {}/a.csv?key=SECRET",
        "merge {}/a.csv?key=SECRET -o a.hcs",
        "overlap {}/a.csv?key=SECRET {}/a.csv?key=SECRET:id",
        "overlap {}/missing.csv?key=SECRET {}/a.csv?key=SECRET -c id",
        "count s3://KEYID:a/SECRET@bucket/a.csv",
        "count s3://bucket/a.csv",
    ],
)
def test_no_secret_is_shown_or_stored(headcount, server, keys, command):
    server.add("/a.csv", SMALL)
    server.add("/bad.csv", b"id\n1,2\n")
    echo = f"<Error><Code>InvalidToken</Code><Message>{SECRET}</Message><Token-0>{SECRET}</Token-0></Error>".encode()
    server.intercept = lambda request: request.path.startswith("/bucket") and request.answer(400, echo)
    base = server.url.replace("//", "//me:SECRET@")
    done = headcount.run(*command.replace("{}", base).replace("SECRET", SECRET).split())
    assert done.returncode in (0, 1, 2) and done.stdout + done.stderr
    assert SECRET.encode() not in b"".join([done.stdout, done.stderr, *map(Path.read_bytes, Path().iterdir())])


def test_keys_go_to_the_s3_endpoint_only(headcount, server, keys):
    headcount.count(server.add("/bucket/a.csv", SMALL))
    assert not any("Authorization" in r.headers or "x-amz-security-token" in r.headers for r in server.requests)
    server.requests.clear()
    headcount.count("s3://bucket/a.csv")
    for request in server.requests:
        assert request.headers["x-amz-security-token"] == f"token-{SECRET}"
        assert request.signer({"KEYID": f"key-{SECRET}"}) == "KEYID"


def test_without_keys_requests_go_unsigned_and_a_refusal_says_so(headcount, server):
    server.intercept = lambda request: request.answer(403)
    assert "AWS_ACCESS_KEY_ID is not set" in headcount.refusal("count", "s3://bucket/a.csv")
    assert server.requests and not any("Authorization" in request.headers for request in server.requests)


@pytest.mark.parametrize("url", ["s3://bucket/a.csv", "s3://bucket/"])
@pytest.mark.parametrize(
    "refusal",
    [
        (301, b"", {"x-amz-bucket-region": "eu-north-1"}),
        (400, b"<Code>AuthorizationHeaderMalformed</Code><Message>" + b"." * 600 + b"<Region>eu-north-1</Region>"),
        (301, b"<Code>PermanentRedirect</Code><Endpoint>bucket.s3-eu-north-1.example</Endpoint>"),
    ],
    ids=["header", "body", "host"],
)
def test_a_bucket_is_followed_to_its_region(headcount, server, keys, url, refusal):
    server.add("/bucket/a.csv", SMALL)
    server.intercept = lambda request: (
        "/eu-north-1/s3/" not in request.headers["Authorization"] and request.answer(*refusal)
    )
    assert totals(headcount.count(url)) == (100, 100)
    assert "/us-east-1/s3/" in server.requests[0].headers["Authorization"]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("AWS_ACCESS_KEY_ID", "KEYID", "set both"),
        ("AWS_SESSION_TOKEN", "token\r", "AWS_SESSION_TOKEN holds a space, a line break"),
        ("AWS_REGION", "eu/west", "not the name of an AWS region"),
        ("AWS_MAX_ATTEMPTS", "0", "AWS_MAX_ATTEMPTS"),
    ],
)
def test_a_wrong_setting_is_named_before_any_request(headcount, server, monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    assert cause in headcount.refusal("count", "s3://bucket/a.csv", status=2)
    assert not server.requests


def test_another_scheme_is_refused(headcount, server):
    assert "only s3://, https://" in headcount.refusal("count", server.url.replace("http", "ftp"), status=2)


def test_an_object_can_be_read_without_the_right_to_list(headcount, server):
    server.add("/bucket/logs/day=1/a.csv", SMALL)
    server.intercept = lambda request: (
        not request.query.get("prefix", "logs/day=1/").startswith("logs/day=1/") and request.answer(403)
    )
    assert totals(headcount.count("s3://bucket/logs/day=1/a.csv")) == (100, 100)
    assert not any(request.query for request in server.requests)
    assert totals(headcount.count("s3://bucket/logs/day=1/", "-c", "id")) == (100, 100)


@pytest.mark.parametrize("obeys_start_after", [True, False])
def test_the_listing_leaps_over_folders_that_cannot_match(headcount, server, obeys_start_after):
    server.page_size = 5
    for day, part in itertools.product(range(1, 4), range(30 if obeys_start_after else 7)):
        server.add(f"/bucket/day={day}/{part}.csv", lines([day * 100 + part]))
    server.intercept = lambda request: not obeys_start_after and request.query.pop("start-after", "") and False
    parts = len(server.files) // 3
    assert totals(headcount.count("s3://bucket", "-c", "id", "--where", "day=2")) == (parts, parts)
    assert {request.path.split("/")[2] for request in server.requests if not request.query} == {"day=2"}
    if obeys_start_after:
        pages, kinds_of_log = 1 + 6 + 1 + 1, 4
        assert sum(bool(request.query) for request in server.requests) == pages + kinds_of_log


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("<html>Sign in</html>", "another kind of document"),
        ("<ListBucketResult><Contents><Key>a.csv</Key><Size>9</Size></Contents>", "not a bucket's listing"),
        ("<ListBucketResult><Contents><Key>a.csv</Key></Contents></ListBucketResult>", "no size"),
        ("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "cut short"),
        (
            "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>1</NextContinuationToken>"
            "</ListBucketResult>",
            "does not advance",
        ),
    ],
)
def test_a_damaged_listing_is_an_error(headcount, server, page, cause):
    server.intercept = lambda request: request.answer(200, page.encode())
    assert cause in headcount.refusal("count", "s3://bucket/")
