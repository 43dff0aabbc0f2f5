"""The same as `omt train`, as a script for python, torchrun and accelerate launch."""

import sys

from omt.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
