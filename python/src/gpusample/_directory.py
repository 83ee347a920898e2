"""Owns temporary fit directories, and copies fits."""

import json
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from ._errors import InputError

MANIFEST_NAME = "fit.json"
STAGING_NAME = ".unfinished-fit"


class TemporaryFitDirectory:
    """A private directory that is removed by remove, by garbage collection or at exit, unless keep was called."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="gpusample-fit-"))
        self._finalizer = weakref.finalize(self, remove_if_owner, self.path, os.getpid())

    def remove(self) -> None:
        self._finalizer()

    def keep(self) -> None:
        self._finalizer.detach()

    def __getstate__(self) -> dict[str, bytes]:
        """Pickle the files, since the directory ends with its process."""
        return {name: (self.path / name).read_bytes() for name in list_fit_files(self.path)}

    def __setstate__(self, files: dict[str, bytes]) -> None:
        TemporaryFitDirectory.__init__(self)
        for name, content in files.items():
            (self.path / name).touch(mode=0o600)
            (self.path / name).write_bytes(content)


def remove_if_owner(path: Path, process_id: int) -> None:
    if os.getpid() == process_id:  # a forked process shares the directory
        shutil.rmtree(path, ignore_errors=True)


def read_manifest(directory: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads((directory / MANIFEST_NAME).read_bytes())
    return manifest


def list_fit_files(directory: Path) -> list[str]:
    """Return the names of a fit's files. The manifest is last, because it marks a directory as complete."""
    return [*(Path(name).name for name in read_manifest(directory)["storage"]["files"]), MANIFEST_NAME]


def copy_fit(source: Path, destination: Path, *, force: bool) -> None:
    """Copy a fit with its permissions. Only the files of another finished fit are replaced, and only with force."""
    destination.mkdir(parents=True, exist_ok=True)
    if destination.samefile(source):
        return
    if (destination / STAGING_NAME).exists():
        raise InputError(f"{destination} holds a running or unfinished fit; save to another directory")
    if (destination / MANIFEST_NAME).exists():
        if not force:
            raise InputError(f"{destination} already holds a fit; save to another directory, or pass force=True")
    elif any(destination.iterdir()):
        raise InputError(f"{destination} holds other files; save to a new or empty directory")
    names = list_fit_files(source)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=destination) as staging_directory:
        for name in names:
            shutil.copy(source / name, staging_directory)
        for name in names:
            Path(staging_directory, name).replace(destination / name)
