"""The wheel of scripts/wheel, in a root that holds only Python and what every manylinux system has."""

import gzip
import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from made_tables import Delta, Iceberg
from mock_server import MockServer, isolate

WHEEL = Path(os.environ["HEADCOUNT_WHEEL"])
EVERYWHERE = ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6", "libz.so.1"]


def output_of(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder)
    output_of(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", WHEEL)
    return folder


@pytest.fixture
def bare(environment, tmp_path, monkeypatch):
    """The words that run a program of the environment in that root, with the test's folder."""
    monkeypatch.chdir(tmp_path)
    system = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
    for_python = re.findall(r"(/\S+) \(", output_of("ldd", environment / "bin/python"))
    visible = [environment, sysconfig.get_path("stdlib"), *for_python, *(system / name for name in EVERYWHERE)]
    mounts = [word for path in visible for word in ("--ro-bind", path, path)]
    root = ["bwrap", *mounts, "--bind", tmp_path, tmp_path, "--proc", "/proc", "--dev", "/dev", "--clearenv"]
    return lambda program, *arguments: [*root, environment / "bin" / program, *arguments]


@pytest.fixture(params=["command", "module", "package"])
def count(request, bare):
    def through_package(path, column):
        script = "import headcount, sys; print(headcount.count(*sys.argv[1:]).estimate)"
        return int(output_of(*bare("python", "-c", script, path, column)))

    def through_command(path, column):
        start = ["headcount"] if request.param == "command" else ["python", "-m", "headcount"]
        return json.loads(output_of(*bare(*start, "count", path, "-c", column, "--format", "json")))[0]["estimate"]

    return through_package if request.param == "package" else through_command


def test_the_root_has_no_other_library(bare):
    script = "import glob; print(*glob.glob('/lib*/**/lib*.so*', recursive=True), *glob.glob('/usr/lib/*/lib*.so*'))"
    names = {Path(path).name for path in output_of(*bare("python", "-c", script)).split()}
    assert set(EVERYWHERE) <= names
    # Debian's Python needs Expat itself. The next test shows that we do not.
    assert all(name.startswith(("libpython", "libexpat")) for name in names - set(EVERYWHERE))


def test_nothing_in_the_wheel_needs_another_library(environment):
    files = [path for path in environment.glob("lib/*/site-packages/headcount*/**/*") if path.is_file()]
    programs = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    needed = set(re.findall(r"Shared library: \[(.*)\]", output_of("readelf", "--dynamic", *programs)))
    from_system = {name for name in needed - {path.name for path in programs} if not name.startswith("ld-linux")}
    assert "libc.so.6" in from_system <= set(EVERYWHERE)
    assert "-cp310-abi3-manylinux_2_34_" in WHEEL.name


def test_every_codec_and_function(count):
    ids = {"id": [f"{first}{number}" for first in "éÉ" for number in range(500)]}
    for codec in "snappy", "gzip", "zstd", "lz4", "brotli":
        pq.write_table(pa.table(ids), f"{codec}.parquet", compression=codec)
        assert count(f"{codec}.parquet", "id") == 1000
    Path("ids.csv.gz").write_bytes(gzip.compress("\n".join(["id", *ids["id"]]).encode()))
    assert count("ids.csv.gz", "lower(id)") == 500


def write_tables():
    delta = Delta("delta", {"id": "long"})
    added = delta.add("a.parquet", {"id": [1, 2, 3]})
    delta.commit(added)
    delta.commit(*delta.delete(added, [0]))
    iceberg = Iceberg("iceberg", {"id": "long"})
    iceberg.add({"id": [1, 2, 3, 4]})
    iceberg.commit()


def test_tables_open_the_wheels_avro_and_roaring(count):
    write_tables()
    assert (count("delta", "id"), count("iceberg", "id")) == (2, 4)


def test_an_archive_opens_the_wheels_libarchive(count):
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "id\n1\n2\n")
    assert count("a.zip", "id") == 2


def test_regular_expressions_open_the_wheels_pcre2(count):
    Path("a.csv").write_text("id\nu1\nu2\nv3\n")
    assert count("a.csv", "id FILTER (WHERE id ~ '^u')") == 2


def test_a_url_names_the_package_that_it_needs(bare):
    with MockServer() as server:
        done = subprocess.run(bare("headcount", "count", f"{server.url}/a.csv"), capture_output=True, text=True)
    assert done.returncode == 1
    assert "apt-get install libcurl4" in done.stderr


def test_s3_is_signed_by_the_wheels_openssl_beside_the_systems_libcurl(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables()
    with MockServer() as server:
        isolate(monkeypatch, server.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "KEYID")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        server.add_folder(".")
        found = output_of(environment / "bin/headcount", "count", "s3://bucket/iceberg", "--format", "json")
    assert json.loads(found)[0]["estimate"] == 4
    assert server.requests and all(request.signer({"KEYID": "secret"}) for request in server.requests)


def test_a_closed_pipe_ends_the_command_in_silence(environment):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([environment / "bin/headcount", "--help"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_every_library_has_its_licence():
    wheel = zipfile.ZipFile(WHEEL)
    libraries = re.findall(r"^headcount\.libs/(lib\w+)", "\n".join(wheel.namelist()), re.MULTILINE)
    licences = {Path(name).name: wheel.read(name) for name in wheel.namelist() if "/licenses/libraries/" in name}
    packages = {"libcrypto": "libssl", "libbrotlidec": "libbrotli", "libbrotlicommon": "libbrotli"}
    assert {"libzstd", "libarchive", "libavro", "libroaring", "libcrypto"} < set(libraries)
    for library in [*libraries, "libexpat"]:
        (text,) = (text for name, text in licences.items() if name.startswith(packages.get(library, library)))
        assert b"Copyright" in text
    assert b"Apache License" in licences["Apache-2.0"]
