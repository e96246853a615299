"""Compiles each C file of a build for aarch64-macos, with its own flags and warnings as errors.

Usage: cross_compile.py COMPILE_COMMANDS THIRD_PARTY_HEADERS
"""

import importlib.util
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SKIPPED = 77

# The benchmarks and the Python extension need headers that are configured for this machine.
# The emulator is built only on Linux.
NATIVE_FOLDERS = {"bench", "emulator", "extension", "tracing"}

# Each must be refused, or a pass would prove nothing.
FAULTY_SOURCES = {
    "linux_header.c": "#include <sys/epoll.h>\n",
    "warning.c": "static int unused;\n",
}


def portable_flags(command: str) -> list[str]:
    """Keeps the macros, include folders, warnings and standard, and drops what is for this machine."""
    words = shlex.split(command.replace(" -isystem ", " -isystem"))
    return [word for word in words if word.startswith(("-D", "-I", "-isystem", "-W", "-std="))]


def complaint(zig: Path, headers: Path, source: str, flags: list[str]) -> str:
    """Returns what the compiler says of a file that it refuses, and otherwise nothing."""
    target = ["-target", "aarch64-macos", "-O0", "-g0", "-fno-sanitize=undefined", f"-isystem{headers}"]
    cache = str(headers.parent / "cache")
    result = subprocess.run(
        [zig, "cc", *target, "-Wall", *flags, "-Werror", "-c", source, "-o", os.devnull],
        env={**os.environ, "ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache},
        capture_output=True,
        check=False,
        text=True,
    )
    return f"{source} does not compile:\n{result.stderr}" if result.returncode else ""


def main(commands: Path, headers: Path) -> int:
    package = importlib.util.find_spec("ziglang")
    if not package or not package.origin:
        print("skipped: ziglang is not installed")
        return SKIPPED
    zig = Path(package.origin).with_name("zig")

    for name, text in FAULTY_SOURCES.items():
        source = headers.with_name(name)
        source.write_text(text)
        if not complaint(zig, headers, str(source), []):
            print(f"{source} compiles, and must not")
            return 1

    entries = json.loads(commands.read_text())
    entries = [entry for entry in entries if Path(entry["file"]).parent.name not in NATIVE_FOLDERS]
    flags = {entry["file"]: portable_flags(entry["command"]) for entry in entries}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        complaints = list(
            filter(None, pool.map(lambda file: complaint(zig, headers, file, flags[file]), flags))
        )
    print(*complaints, f"{len(flags) - len(complaints)} of {len(flags)} files compile", sep="\n")
    return 1 if complaints or not flags else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
