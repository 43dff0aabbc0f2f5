"""What the app's tests share."""

import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from omt.scheme import CODES


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(*arguments, cwd=None, **environment):
    """Runs Python with these arguments. Yields the process and the address that it prints."""
    command = [sys.executable, *map(str, arguments)]
    settings = {"cwd": cwd, "env": os.environ | environment, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **settings) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def unipark_export(path, people=20, pictures=7):
    """With two free-text demographics before the answers. Returns each answer's intended code."""
    import tiny

    generator, codes = random.Random(0), {}
    columns = [f"v_{number}" for number in range(1, 3 + 2 * pictures)]
    lines = [";".join(["lfdn", "dispcode", "Gruppe", *columns])]
    for person in range(1, people + 1):
        cells = [str(person), "22" if person == 3 else "31", "ab"[person % 2]]
        cells += [f"Beruf Nummer {person}", f"Ort Nummer {person}"]
        for picture in range(1, pictures + 1):
            code = codes[f"{person}_{picture}"] = generator.choice(CODES)
            cells += [tiny.answer(code, generator), generator.choice(tiny.FILLERS)]
        lines.append(";".join(cells))
    path.write_text("\n".join(lines), encoding="cp1252")
    return codes


def wait_for(job):
    while job.is_active:
        time.sleep(0.05)
    return job.state
