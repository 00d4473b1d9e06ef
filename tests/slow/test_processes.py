"""Every network under torchrun, and a job on two hosts that loses one."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from recipes import NETWORKS, RECIPES, options_of
from threadpoolctl import threadpool_limits

import hornbook
from hornbook.engine.loop import Loop
from hornbook.engine.updates import Optimizer

TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]


def train(name, out, on_step):
    """A few steps on odd batches, with all their random draws. `on_step` is given the gradients of each update."""
    options = options_of(name) | {"steps": 3, "optimizer": "sgd", "lr": 0.003, "batch_size": 7, "checks": 1}
    options |= {"dropout": 0.1} if "dropout" in RECIPES[name].settings.declared() else {}

    step, loop_step = Optimizer.step, Loop._step

    def watched(optimizer):
        on_step([weight.grad for weight in optimizer.weights if weight.grad is not None])
        step(optimizer)

    def watching(loop):
        """A generative model's judge is trained outside the loop, and only once in a process."""
        with mock.patch.object(Optimizer, "step", watched):
            loop_step(loop)

    with mock.patch.object(Loop, "_step", watching):
        return hornbook.train(out=out, device="cpu", precision="fp32", **options)


@pytest.fixture(scope="module")
def together(tmp_path_factory, request):
    """One job trains all that were selected. Each process saves its own weights beside the run."""
    folder = tmp_path_factory.mktemp("together")
    launch = [*TORCHRUN, "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", __file__]
    names = [item.callspec.params["name"] for item in request.session.items if "together" in item.fixturenames]
    subprocess.run([*launch, *names], cwd=folder, timeout=1200, check=True)
    return folder


@pytest.mark.parametrize("name", NETWORKS)
def test_two_processes_have_the_gradients_and_metrics_of_one(together, name):
    """Each update is then made from their gradients, since rounding would grow from step to step."""
    shared, errors = iter(np.load(together / f"{name}.gradients.npz").values()), []

    def compare(gradients):
        one, two = flat(gradients), torch.from_numpy(next(shared))
        errors.append(((two - one).norm() / one.norm().clamp(min=1e-12)).item())  # a gradient may be zero
        for gradient, theirs in zip(gradients, two.split([each.numel() for each in gradients]), strict=True):
            gradient.copy_(theirs.view(gradient.shape))

    with threadpool_limits(1):  # as under torchrun
        alone = train(name, "alone", compare)
    run = hornbook.load(together / name)
    assert np.median(errors) < 1e-4, errors
    assert max(errors) < 0.01, errors  # rounding may tip a ReLU
    assert run.metrics == pytest.approx(alone.metrics, rel=1e-3, abs=1e-3)
    for rank in range(2):
        np.testing.assert_equal(dict(np.load(together / f"{name}.{rank}.npz")), run.task.weights())


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors])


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

    settings = {"layers": 1, "width": 32, "dropout": 0.1, "batch_size": 8, "optimizer": "sgd", "lr": 0.01}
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
    for name in sys.argv[1:]:
        gradients = []
        run = train(name, name, lambda some, kept=gradients: kept.append(flat(some)))
        np.savez(f"{name}.{os.environ['RANK']}.npz", **run.task.weights())
        if os.environ["RANK"] == "0":
            np.savez(f"{name}.gradients.npz", *gradients)
