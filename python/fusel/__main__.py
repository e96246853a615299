"""Starts the `fusel` command, a C program that shares the package's copy of the library."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores SIGPIPE, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("fusel"), ["fusel", *sys.argv[1:]])


if __name__ == "__main__":
    main()
