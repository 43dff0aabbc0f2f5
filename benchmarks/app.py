"""How long the app takes to start, and to answer its screens for one study.

python benchmarks/app.py STUDY.omt
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from machine import describe

SCREENS = {
    "overview": "",
    "answers": "answers",
    "answers, searched and sorted": "answers?search=nicht&order=-confidence",
    "one answer": "answers/1",
    "the next 30 answers to code": "coding/all/next?coder=benchmark",
    "verdict": "results/parts/verdict",
    "comparisons": "results/parts/comparisons",
}
BROWSER = build_opener(ProxyHandler({}), HTTPCookieProcessor())


def seconds_for(url: str) -> float:
    start = time.perf_counter()
    with BROWSER.open(url) as reply:
        reply.read()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", help="A coded study. It is only read.")
    study = parser.parse_args().study
    print(describe())
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "omt", "app", study, "--folder", folder]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                assert app.stdout
                link = app.stdout.readline().split()[-1]
                seconds_for(link)
                url = link.partition("?")[0]
                print(f"start, up to the first page: {time.perf_counter() - start:.2f} s")
                for name, screen in SCREENS.items():
                    median = statistics.median(seconds_for(url + screen) for _ in range(5))
                    print(f"{name}: {median:.2f} s")
            finally:
                app.terminate()


if __name__ == "__main__":
    main()
