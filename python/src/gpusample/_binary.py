"""Locates the binary and checks its release."""

import functools
import importlib.metadata
import os
import shutil
import subprocess

from ._errors import VersionError

VERSION = importlib.metadata.version("gpusample")
BINARY_VARIABLE = "GPUSAMPLE_BINARY"
REMEDY = f"reinstall the package, or set {BINARY_VARIABLE} to the path of gpusample {VERSION}"


def find_binary() -> str:
    """Return the binary that GPUSAMPLE_BINARY names, or else the package's own, or else the one on the PATH."""
    name = os.environ.get(BINARY_VARIABLE) or find_installed_binary() or "gpusample"
    path = shutil.which(name)
    if path is None:
        raise VersionError(f"the binary {name} does not exist or is not executable; {REMEDY}")
    check_version(path, os.stat(path).st_mtime_ns)
    return path


@functools.cache
def find_installed_binary() -> str | None:
    """Use the installation's record, since a notebook's kernel often lacks its environment on the PATH."""
    for file in importlib.metadata.files("gpusample") or []:
        if file.name in ("gpusample", "gpusample.exe"):
            return os.path.normpath(str(file.locate()))
    return None


@functools.cache
def check_version(path: str, modification_time: int) -> None:
    """Compare the releases. modification_time is a cache key, so that a replaced binary is checked again."""
    output = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True).stdout
    version = output.decode(errors="replace").strip().removeprefix("gpusample version ").partition("+")[0]
    if version != VERSION:
        raise VersionError(f"the package has version {VERSION}, but {path} has version {version!r}; {REMEDY}")
