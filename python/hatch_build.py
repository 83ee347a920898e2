"""Builds the Go binary into a wheel, for the platform that GOOS and GOARCH select."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, override

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# There is no musllinux tag: the binary loads OpenCL through glibc. macOS 13 is the minimum of Go 1.27.
PLATFORM_TAGS = {
    ("linux", "amd64"): "manylinux_2_17_x86_64",
    ("linux", "arm64"): "manylinux_2_17_aarch64",
    ("darwin", "amd64"): "macosx_13_0_x86_64",
    ("darwin", "arm64"): "macosx_13_0_arm64",
    ("windows", "amd64"): "win_amd64",
    ("windows", "arm64"): "win_arm64",
}
# The directory of the Go module within a source distribution.
SDIST_MODULE_DIRECTORY = "go"


class BinaryBuildHook(BuildHookInterface[Any]):
    """Adds the binary to a wheel, and the Go sources to a source distribution."""

    @override
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self.module_directory = root / SDIST_MODULE_DIRECTORY if (root / "PKG-INFO").exists() else root.parent
        self.build_directory = tempfile.TemporaryDirectory(prefix="gpusample-build-")
        if self.target_name == "sdist":
            self.add_sources(build_data)
        else:
            self.add_binary(build_data)

    @override
    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.build_directory.cleanup()

    def run_command(self, *arguments: str | Path) -> str:
        environment = os.environ | {"CGO_ENABLED": "0"}
        return subprocess.check_output(arguments, cwd=self.module_directory, env=environment, encoding="utf-8")

    def add_sources(self, build_data: dict[str, Any]) -> None:
        pathspecs = [":!python", ":!r", ":!bench", ":!docs", ":!examples", ":!*testdata/*", ":!*_test.go"]
        for path in self.run_command("git", "ls-files", "-z", *pathspecs).rstrip("\0").split("\0"):
            build_data["force_include"][str(self.module_directory / path)] = f"{SDIST_MODULE_DIRECTORY}/{path}"

    def add_binary(self, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building gpusample needs Go 1.27 on the PATH (https://go.dev/dl); a wheel needs no Go")
        system, architecture = self.run_command("go", "env", "GOOS", "GOARCH").split()
        if (system, architecture) not in PLATFORM_TAGS:
            raise RuntimeError(f"gpusample has no build for GOOS={system} GOARCH={architecture}")
        binary = Path(self.build_directory.name, "gpusample.exe" if system == "windows" else "gpusample")
        self.run_command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/gpusample")
        build_data["shared_scripts"][str(binary)] = binary.name
        build_data.update(pure_python=False, tag=f"py3-none-{PLATFORM_TAGS[system, architecture]}")
        # Windows has no bash. Wheels for distribution are cross-compiled on another system.
        if os.name != "nt":
            license_directory = Path(self.build_directory.name, "licenses")
            self.run_command("bash", ".ci/collect-licenses", license_directory)
            build_data["force_include"][str(license_directory)] = "gpusample/licenses"
