"""Every network under torchrun, and a job on two hosts that loses one."""

import json
import os
import pkgutil
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hornbook
from hornbook import catalogue
from hornbook.tasks.network import NetworkTask

TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]
CASES = Path(__file__).parent.parent / "contract" / "cases"
NETWORKS = {
    f"{entry.name}.{recipe.task}": recipe.runner.split(".")[2]
    for entry in catalogue.entries()
    for recipe in entry.recipes
    if issubclass(pkgutil.resolve_name(recipe.runner), NetworkTask)
}


def train(name, out):
    model, task = name.split(".")
    options = runpy.run_path(str(CASES / f"{NETWORKS[name]}.py"))["options"](model, task)
    options["steps"] = min(options["steps"], 12)
    return hornbook.train(model, task=task, out=out, device="cpu", precision="fp32", quiet=True, **options)


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    """One job trains them all. Each process saves its own weights beside the run."""
    folder = tmp_path_factory.mktemp("together")
    launch = [*TORCHRUN, "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", __file__]
    subprocess.run(launch, cwd=folder, timeout=1200, check=True)
    return folder


@pytest.mark.parametrize("name", NETWORKS)
def test_two_processes_end_with_one_model_and_its_metrics(together, name):
    run = hornbook.load(together / name, device="cpu", precision="fp32")
    for rank in range(2):
        np.testing.assert_equal(dict(np.load(together / f"{name}.{rank}.npz")), run.task.weights())
    assert run.evaluate() == pytest.approx(run.metrics, rel=1e-4, abs=1e-4)


@pytest.fixture
def hosts():
    """Two network namespaces, joined by a virtual cable and to nothing else."""
    if not shutil.which("ip") or os.geteuid():
        pytest.skip("needs iproute2, and root")
    names = [f"hornbook-{os.getpid()}-{number}" for number in range(2)]
    commands = [f"netns add {name}" for name in names]
    commands.append(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
    for number, name in enumerate(names, start=1):
        commands += [
            f"-n {name} {rest}"
            for rest in (f"addr add 10.0.0.{number}/24 dev cable", "link set cable up", "link set lo up")
        ]
    try:
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_a_job_on_two_hosts_resumes_after_one_is_killed(hosts, book):
    import psutil

    def launch(*arguments):
        job = [*TORCHRUN, "--nnodes=2", "--nproc-per-node=1", "--master-addr=10.0.0.1", "--master-port=29500"]
        command = ["-m", "hornbook", *arguments, "--device=cpu", "--precision=fp32"]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "cable", "OMP_NUM_THREADS": "1"}
        return [
            subprocess.Popen(["ip", "netns", "exec", host, *job, f"--node-rank={rank}", *command], env=environment)
            for rank, host in enumerate(hosts)
        ]

    settings = {"layers": 1, "width": 32, "dropout": 0, "batch_size": 8, "optimizer": "sgd", "lr": 0.01}
    nodes = launch("train", "gpt", book, "--steps=600", "--out=two", *(f"--set={k}={v}" for k, v in settings.items()))
    while nodes[1].poll() is None and not Path("two/history.csv").exists():
        time.sleep(0.01)
    for worker in psutil.Process(nodes[1].pid).children():
        worker.kill()
    assert all(node.wait(120) for node in nodes)
    assert json.loads(Path("two/run.json").read_bytes())["status"] == "training"
    assert [node.wait(300) for node in launch("resume", "two")] == [0, 0]

    alone = hornbook.train("gpt", book, steps=600, device="cpu", precision="fp32", quiet=True, **settings)
    assert hornbook.load("two").metrics == pytest.approx(alone.metrics, rel=1e-3)


if __name__ == "__main__":
    for name in NETWORKS:
        np.savez(f"{name}.{os.environ['RANK']}.npz", **train(name, name).task.weights())
