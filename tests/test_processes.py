import subprocess
import sys

from hornbook.processes import Child, Limits

WORKER = "held = b'x' * 2**26; print(flush=True); input()"
LAUNCHER = f"import subprocess, sys; subprocess.run([sys.executable, '-S', '-c', {WORKER!r}])"


def test_a_launcher_is_measured_and_ended_together_with_the_process_that_does_its_work():
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-S", "-c", LAUNCHER], stdin=pipe, stdout=pipe) as launcher:
        launcher.stdout.readline()
        child = Child(launcher.pid)
        assert Child(launcher.pid, may_be_launcher=False).megabytes() < 64 < child.megabytes()
        assert Limits(child, megabytes=64).exceeded() == "memory"
        assert Limits(child, megabytes=1000, seconds=-1).exceeded() == "time"
        assert Limits(child, megabytes=1000, seconds=600).exceeded() is None
        child.kill()
        assert launcher.stdout.read() == b""  # the pipe ends only when both have
    child.kill()
    assert child.megabytes() == 0
