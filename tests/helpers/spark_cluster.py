"""A standalone Spark cluster on the loopback interface: a master, and two workers with a core and a GPU each.

The GPUs are only names. Number 0 is the stand-in driver's, and number 5 does not exist."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"
STAND_IN = BUILD / "tests/backend/stand_in"
GPUS = ["0", "5"]
# Six JVMs that each live for a minute do not repay an optimising compiler.
LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


def wait_for(what, find):
    deadline = time.monotonic() + 240
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return found


def kill(daemon):
    """With its executors and their Python workers, which leave its process group but not its session."""
    if daemon.returncode is not None:
        return  # Already reaped, so its id may be another process's by now.
    members = subprocess.run(["ps", "-o", "pid=", "--sid", str(daemon.pid)], capture_output=True, check=False)
    for member in members.stdout.split():
        with suppress(ProcessLookupError):
            os.kill(int(member), signal.SIGKILL)
    daemon.wait()


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.workers = []
        self.cleanup = ExitStack()

    def start(self, name, java_class, *arguments, properties=""):
        import pyspark

        (self.folder / f"{name}.conf").write_text(properties)
        launcher = Path(pyspark.__file__).parent / "bin/spark-class"
        place = ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0", "--properties-file", f"{name}.conf"]
        with (self.folder / f"{name}.log").open("wb") as log:
            command = [launcher, f"org.apache.spark.deploy.{java_class}", *place, *arguments]
            daemon = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True)
        self.cleanup.callback(kill, daemon)
        return daemon

    def start_master(self):
        master = self.start("master", "master.Master", properties="spark.master.rest.enabled false")

        def address():
            log = (self.folder / "master.log").read_text()
            assert master.poll() is None, log
            return re.search(r"spark://127\.0\.0\.1:\d+\b(?=.*New state: ALIVE)", log, re.DOTALL)

        return wait_for("the master", address)[0]

    def start_worker(self, master, gpu):
        name = f"worker-{gpu}"
        resources = self.folder / f"{name}.json"
        identity = {"componentName": "spark.worker", "resourceName": "gpu"}
        resources.write_text(json.dumps([{"id": identity, "addresses": [gpu]}]))
        properties = f"spark.worker.resource.gpu.amount 1\nspark.worker.resourcesFile {resources}"
        size = ["--cores", "1", "--memory", "1g", "--work-dir", self.folder / name]
        self.workers.append(self.start(name, "worker.Worker", *size, master, properties=properties))

    def start_session(self, master):
        from pyspark.sql import SparkSession

        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.executor.resource.gpu.amount": "1",
            "spark.executorEnv.LD_LIBRARY_PATH": STAND_IN,
            "spark.executorEnv.PYTHONPATH": BUILD / "python",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "240s",
            "spark.cores.max": len(GPUS),
            "spark.locality.wait": "0",
            "spark.sql.session.timeZone": "Asia/Tokyo",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": self.folder / "warehouse",
        }
        self.session = self.cleanup.enter_context(
            SparkSession.builder.master(master).config(map=settings).getOrCreate()
        )

    @contextmanager
    def running(self):
        variables = {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "SPARK_LOCAL_DIRS": self.folder,
            "PYSPARK_PYTHON": sys.executable,
            "no_proxy": "127.0.0.1",
            "JAVA_TOOL_OPTIONS": LIGHT_JVM,
        }
        with self.cleanup:
            with pytest.MonkeyPatch.context() as environment:
                for name, value in variables.items():
                    environment.setenv(name, str(value))
                master = self.start_master()
                for gpu in GPUS:
                    self.start_worker(master, gpu)
                self.start_session(master)
            yield self
