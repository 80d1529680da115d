"""`cmake --install` and the Debian package, from the build folder to a place outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
VISITS = ROOT / "data/visits.parquet"


def run(*words, **variables):
    done = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, as an archive of it would be."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def users(headcount):
    return headcount.count(VISITS, "-c", "user_id")["estimate"]


@pytest.fixture
def flags(headcount):
    """Each command's long flags, from --help."""
    commands = re.findall(r"^  (\w+)  ", headcount.run("--help").stdout.decode(), re.MULTILINE)
    assert {"count", "frequency", "devices"} < set(commands)
    helps = {name: headcount.run(name, "--help").stdout.decode() for name in commands}
    return {name: set(re.findall(r"^  (?:-., |    )(--[\w-]+)", text, re.MULTILINE)) for name, text in helps.items()}


def libraries(prefix):
    return next(prefix.rglob("libheadcount.so")).parent


def write_example(language, name, which=0):
    texts = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    Path(name).write_text(texts[which])


def test_the_libraries_export_what_the_header_declares(prefix):
    declared = set(re.findall(r"^HC_API [^(]*?(\w+)\(", (prefix / "include/headcount.h").read_text(), re.MULTILINE))
    assert "hc_count" in declared
    for name, table in ("libheadcount.so", "--dynamic"), ("libheadcount.a", "--extern-only"):
        symbols = run("nm", table, "--defined-only", libraries(prefix) / name)
        assert set(re.findall(r"^\w+ \w (\S+)", symbols, re.MULTILINE)) == declared
    dynamic = run("readelf", "--dynamic", libraries(prefix) / "libheadcount.so")
    assert "soname: [libheadcount.so.0]" in dynamic
    assert not re.search("curl|OpenCL|cuda|RUNPATH", dynamic)


@pytest.mark.parametrize("static", [False, True])
def test_the_c_example_builds_with_pkg_config(prefix, users, static):
    write_example("c", "example.c")
    ask = ["pkg-config", "--cflags", "--libs", "headcount", *["--static"] * static]
    found = run(*ask, PKG_CONFIG_PATH=str(libraries(prefix) / "pkgconfig"))
    found = found.replace("-lheadcount", "-l:libheadcount.a") if static else found
    run("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "example.c", *shlex.split(found), "-o", "example")
    assert run("./example", VISITS, "user_id", LD_LIBRARY_PATH="" if static else str(libraries(prefix))) == f"{users}\n"


def test_the_counters_example_counts_lines(prefix, headcount):
    write_example("c", "lines.c", which=1)
    found = run("pkg-config", "--cflags", "--libs", "headcount", PKG_CONFIG_PATH=str(libraries(prefix) / "pkgconfig"))
    run("cc", "-Wall", "-Wextra", "-Werror", "lines.c", *shlex.split(found), "-o", "lines")
    Path("ids.txt").write_text("".join(f"user {number % 7000}\n" for number in range(9000)))
    row = headcount.count("ids.txt", "--no-header", "--delimiter", ",")
    printed = run("sh", "-c", "./lines <ids.txt", LD_LIBRARY_PATH=str(libraries(prefix)))
    assert printed == f"{row['estimate']} ({row['low']} to {row['high']})\n"


def test_the_c_example_builds_with_cmake(prefix, users):
    write_example("c", "example.c")
    write_example("cmake", "CMakeLists.txt")
    with open("CMakeLists.txt", "a") as project:
        project.write("add_executable(static example.c)\ntarget_link_libraries(static PRIVATE headcount::static)\n")
    run("cmake", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "out")
    assert run("out/example", VISITS, "user_id") == run("out/static", VISITS, "user_id") == f"{users}\n"
    assert ["libheadcount" in run("readelf", "--dynamic", name) for name in ("out/example", "out/static")] == [
        True,
        False,
    ]


def test_a_build_that_lacks_libraries_names_their_packages(tmp_path):
    known = tmp_path / "pkgconfig"
    known.mkdir()
    for folder in run("pkg-config", "--variable", "pc_path", "pkg-config").strip().split(":"):
        for file in Path(folder).glob("*.pc"):
            if file.stem not in ("libisal", "libutf8proc"):
                shutil.copy(file, known)
    headers_in_known = [f"-DCMAKE_FIND_ROOT_PATH={known}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", "-DHC_TESTS=OFF", *headers_in_known]
    done = subprocess.run(command, env=os.environ | {"PKG_CONFIG_LIBDIR": str(known)}, capture_output=True, text=True)
    assert done.returncode == 1
    missing = "libisal-dev libutf8proc-dev libpcre2-dev libarchive-dev libssl-dev libavro-dev libroaring-dev"
    missing += " opencl-c-headers"
    assert f"apt-get install {missing} " in " ".join(done.stderr.split())


def test_the_man_page_has_every_command_and_flag(prefix, flags):
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", prefix / "share/man/man1/headcount.1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    common = done.stdout.partition("FLAGS OF EVERY COMMAND")[2]
    sections = dict(re.findall(r"^   headcount (\w+)(.*?)(?=^ {0,3}\S)", done.stdout, re.MULTILINE | re.DOTALL))
    listed = r"^ {7}(?:-., )?(--[\w-]+)"
    assert {name: set(re.findall(listed, text + common, re.MULTILINE)) for name, text in sections.items()} == flags
    assert "such as '\\'" in sections["count"]


def complete_in_bash(prefix, line):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _headcount headcount "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    return run(
        "bash", "-c", script, "-", prefix / "share/bash-completion/completions/headcount", *line.split(" ")
    ).split()


def complete_in_fish(prefix, line):
    path = prefix / "share/fish/vendor_completions.d/headcount.fish"
    script = "source $argv[1]; complete --do-complete $argv[2]"
    return re.findall(
        r"^[^\t\n]+", run("fish", "--no-config", "-c", script, path, line, HOME=os.getcwd()), re.MULTILINE
    )


def complete_in_zsh(prefix, line):
    """zsh completes only on a terminal, so it drives a copy of itself that prints the matches that are offered."""
    Path("setup.zsh").write_text(f"""
        fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit; compinit -u -d ./zcompdump
        compadd() {{
            local -a found
            if [[ ${{@[1,(i)(-|--)]}} != *-[OAD]\\ * ]] builtin compadd -O found "$@"
            print -l -- $found >>matches
            builtin compadd "$@"
        }}
        comppostfuncs=(exit)""")
    Path("matches").write_text("")
    script = """zmodload zsh/zpty; zpty inner zsh -f -i; zpty -w inner 'source setup.zsh'; zpty -wn inner "$1"$'\\t'
        while zpty -r inner ignored; do :; done"""
    run("timeout", "60", "zsh", "-f", "-c", script, "-", line, TERM="xterm")
    return Path("matches").read_text().split()


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish, complete_in_zsh])
def test_each_shell_completes_commands_flags_and_choices(prefix, flags, complete):
    expected = {
        "headcount co": {"count", "compare"},
        "headcount count --": flags["count"],
        "headcount report users.hcs --": flags["report"],
        "headcount count --backend ": {"auto", "cuda", "opencl", "cpu"},
        "headcount count --sketch l": {"linear", "loglog"},
        "headcount devices --format ": {"table", "csv", "json", "jsonl", "parquet", "plain", "none"},
        "headcount export --as ": {"datasketches", "postgres", "redis", "bigquery"},
        "headcount count --text-as ": {"text", "int32", "int64"},
        "headcount count --column ": set(),
    }
    assert {line: set(complete(prefix, line)) for line in expected} == expected
    assert complete(prefix, "headcount count --delimiter t").count("tab") == 1


def test_the_debian_package_installs_and_counts(tmp_path, users):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "dist")
    (package,) = tmp_path.glob("dist/headcount_*.deb")
    # Into a root of its own, which claims this machine's packages, so that dpkg checks the dependencies.
    root = tmp_path / "root"
    for folder in "info", "updates":
        (root / "var/lib/dpkg" / folder).mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
    Path(root / "var/lib/dpkg/info/format").write_text("1\n")
    # The package's script calls ldconfig, which must leave this machine's cache alone.
    Path("ldconfig").write_text(f"#!/bin/sh\ntouch '{tmp_path}/cache-refreshed'\n")
    Path("ldconfig").chmod(0o755)
    dpkg = ["dpkg", f"--root={root}", "--force-not-root", "--force-script-chrootless", f"--log={tmp_path}/dpkg.log"]
    run(*dpkg, "--install", package, PATH=f"{tmp_path}:{os.environ['PATH']}:/usr/sbin:/sbin")
    assert Path("cache-refreshed").exists()
    (row,) = json.loads(run(root / "usr/bin/headcount", "count", VISITS, "-c", "user_id", "--format", "json"))
    assert row["estimate"] == users
    assert (root / "usr/share/zsh/vendor-completions/_headcount").exists()

    def named_in(field):
        return set(re.findall(r"(?:^|[,|] )([\w.+-]+)", run("dpkg-deb", "--field", package, field)))

    linked = re.findall(r"Shared library: \[(.*)\]", run("readelf", "--dynamic", root / "usr/bin/headcount"))
    owners = {run("dpkg-query", "--search", f"*-linux-gnu/{name}").partition(":")[0] for name in linked}
    assert named_in("Depends") == owners > {"libc6", "libzstd1"}
    assert "libcurl4" in named_in("Recommends")
    assert named_in("Suggests") > {"ocl-icd-libopencl1", "libcuda1"}
