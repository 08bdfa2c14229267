"""Runs the installed commands as a user would."""

import json
import resource
import subprocess
import sys
from pathlib import Path

from .mosquitto import eventually

BIN = Path(sys.executable).parent


def command(program, *arguments, check=True, **options):
    """Runs to the end. With `check`, it must succeed. It must never show a traceback."""
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), done.stderr
    return done


def foveal(*arguments, **options):
    return command("foveal", *arguments, **options)


def caps(megabytes=300, seconds=10):
    """A `preexec_fn` that caps a process's data, and its CPU time, which other work does not lengthen."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    return limit


def capped(program, *arguments):
    """Runs a command that must refuse its input within the `caps`, and returns the message."""
    done = command(program, *arguments, check=False, preexec_fn=caps())
    assert done.returncode == 1, (done.returncode, done.stderr)
    return done.stderr


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class Running:
    """A command in the background, with its output in files under `folder`."""

    def __init__(self, folder, program, *arguments, **options):
        folder.mkdir(parents=True, exist_ok=True)
        self._out, self._err = folder / "stdout", folder / "stderr"
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [BIN / program, *map(str, arguments)], stdout=out, stderr=err, **options
            )

    @property
    def stdout(self):
        return self._out.read_text().rpartition("\n")[0]

    @property
    def stderr(self):
        return self._err.read_text()

    def records(self):
        return json_lines(self.stdout)

    def until(self, condition, seconds=90):
        """Waits for `condition()`, and fails at once if the process ends first."""

        def true_or_dead():
            assert self.process.poll() is None, (
                f"it ended with status {self.process.returncode}: {self.stderr}"
            )
            return condition()

        return eventually(true_or_dead, seconds)

    def stop(self):
        """Asks it to stop, and returns its exit status."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()
