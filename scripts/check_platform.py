"""Say at once if torch has no build for this Python or system. It runs on any Python 3."""

import platform
import sys


def problem() -> str:
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        return (
            "omt-coder needs Python 3.11 to 3.14, and this is " + platform.python_version() + ". "
            "Name another, as in: make demo PYTHON=python3.12"
        )
    if sys.maxsize < 2**32:
        return "omt-coder needs a 64-bit Python."
    if platform.system() == "Darwin":
        major = int(platform.mac_ver()[0].split(".")[0])
        if platform.machine() != "arm64" or major < 14:
            return "On a Mac, omt-coder needs Apple silicon, an arm64 Python and macOS 14 or later."
    return ""


if __name__ == "__main__":
    sys.exit(problem() or None)
