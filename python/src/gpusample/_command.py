"""Runs one command of the binary, with its input and output in a private temporary directory."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any, Self

import pyarrow as pa

from ._binary import find_binary
from ._directory import TemporaryFitDirectory
from ._errors import GpusampleError, InputError, warn_untrusted
from ._frames import Data, convert_to_arrow
from ._progress import ProgressBar

EXIT_INPUT, EXIT_UNTRUSTED, EXIT_INTERRUPTED = 2, 3, 130
MAX_BATCH_ROW_COUNT = 1 << 18  # the binary decodes record batches in parallel
COMMA_SEPARATED_OPTIONS = {"device", "quantiles"}
# The options for which an empty list differs from the default.
EMPTY_LIST_ARGUMENTS = {"na": ["--na", ""], "groups": ["--no-groups"]}

if sys.platform == "win32":
    INTERRUPT_SIGNAL, CREATION_FLAGS = signal.CTRL_BREAK_EVENT, subprocess.CREATE_NEW_PROCESS_GROUP
else:
    INTERRUPT_SIGNAL, CREATION_FLAGS = signal.SIGINT, 0


logger = logging.getLogger("gpusample")


def format_flags(options: Mapping[str, object]) -> list[str]:
    """Turn options into arguments. None is omitted, and a sequence repeats its flag."""
    arguments = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name in COMMA_SEPARATED_OPTIONS:
            value = join_items(value)
        if isinstance(value, bool):
            arguments.append(f"{flag}={str(value).lower()}")
        elif isinstance(value, Iterable) and not isinstance(value, str):
            repeated = [argument for item in value for argument in (flag, str(item))]
            arguments += repeated or EMPTY_LIST_ARGUMENTS.get(name, [])
        elif value is not None:
            arguments += [flag, os.fspath(value) if isinstance(value, os.PathLike) else str(value)]
    return arguments


def join_items(value: object) -> str | None:
    """Format the value of a flag that takes a comma-separated list."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return None if value is None else str(value)


class Command:
    """A context manager that removes the command's input and output files on exit."""

    def __init__(
        self, name: str, *, fit_names: Mapping[Path, str], progress: bool | None = None, should_warn: bool = True
    ) -> None:
        """fit_names has the name to use in messages for each fit directory."""
        self.name = name
        self.notes: list[str] = []
        # These two describe the data that write_data converted last.
        self.enum_columns: list[str] = []
        self.data_schema = pa.schema([])
        self._is_resumable = False
        self._should_warn = should_warn
        self._binary = find_binary()
        self._bar = ProgressBar(progress)
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="gpusample-")
        self.directory = Path(self._temporary_directory.name)
        self.output_path = self.directory / "stdout"
        self._fit_names = {str(path): name for path, name in fit_names.items()}
        self._conversion_errors: dict[str, str] = {}
        self._untrusted: list[tuple[str, list[str]]] = []  # each subject with its problems
        self._error_message = ""
        self._unparsed_lines: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._temporary_directory.cleanup()

    def write_data(self, data: Data | None, file_name: str = "data") -> str | None:
        """Return the path of data, after writing it as Arrow unless it is a file already."""
        self.enum_columns = []
        if data is None or isinstance(data, str | os.PathLike):
            return None if data is None else os.fspath(data)
        converted = convert_to_arrow(data)
        self._conversion_errors |= converted.conversion_errors
        self.enum_columns, self.data_schema = converted.enum_columns, converted.table.schema
        path = self.directory / file_name
        path.touch(mode=0o600)  # the binary gives a fit the permissions of its data
        with pa.ipc.new_stream(str(path), converted.table.schema) as writer:
            writer.write_table(converted.table, MAX_BATCH_ROW_COUNT)
        return str(path)

    def run(self, **options: object) -> None:
        """Run the command with its stdout in output_path. Raise its error, or warn if its result is not trusted."""
        flags = format_flags(options)
        with (
            self.output_path.open("wb") as output,
            subprocess.Popen(
                [self._binary, "--progress", "json", self.name, *flags],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                creationflags=CREATION_FLAGS,
                # The binary's own temporary files are then removed even if it is killed.
                env=os.environ | dict.fromkeys(["TMPDIR", "TMP"], str(self.directory)),
            ) as process,
        ):
            assert process.stderr is not None
            try:
                self._read_events(process.stderr)
            except BaseException:
                self._stop(process, process.stderr)
                raise
            finally:
                self._bar.clear()
        self._check_status(process.returncode)

    def handle_unfinished(self, error: BaseException, location: Path | TemporaryFitDirectory) -> None:
        """After run raised error, keep a checkpoint and name it in a note. Remove any other temporary output."""
        directory = location if isinstance(location, Path) else location.path
        has_checkpoint = self._is_resumable and directory.is_dir() and any(directory.iterdir())
        if has_checkpoint:
            error.add_note(f"The checkpoint is kept. To continue, call again with out={str(directory)!r}, resume=True")
        if isinstance(location, TemporaryFitDirectory):
            if has_checkpoint:
                location.keep()
                error.add_note("That directory is private and holds the data. Remove it when it is no longer needed.")
            else:
                location.remove()

    def _stop(self, process: subprocess.Popen[bytes], events: IO[bytes]) -> None:
        """Wait until the process has saved its checkpoint. A second KeyboardInterrupt kills it."""
        self._is_resumable = True  # until an error event says otherwise
        try:
            process.send_signal(INTERRUPT_SIGNAL)
            self._read_events(events)
        except BaseException:
            process.kill()
        process.wait()

    def _read_events(self, events: IO[bytes]) -> None:
        for line in events:
            if line.startswith(b'{"') and line.endswith(b"}\n"):
                self._handle_event(json.loads(line))
            else:  # from a driver or from Go's runtime
                self._unparsed_lines.append(line.decode(errors="replace"))

    def _handle_event(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "progress":
                self._bar.update(event["message"], event["done"], event["total"])
            case "note":
                self.notes.append(self._replace_paths(event["message"]))
                self._bar.clear()
                logger.warning("%s", self.notes[-1])
            case "untrusted":
                name = self._fit_names.get(event["fit"], f"the fit in {event['fit']}")
                self._untrusted.append((name, event["problems"]))
            case "error":
                self._error_message, self._is_resumable = self._replace_paths(event["message"]), event["resumable"]

    def _replace_paths(self, message: str) -> str:
        """Replace the paths of fits by their names. A data frame is then called "data"."""
        for path, name in self._fit_names.items():
            message = name.join(re.split(re.escape(path) + r"(?![\w/\\-])", message))
        return message.replace(f"{self.directory}{os.sep}", "")

    def _check_status(self, status: int) -> None:
        if status == EXIT_UNTRUSTED:
            if self._should_warn:
                for subject, problems in self._untrusted or [(f"the result of {self.name}", self.notes)]:
                    warn_untrusted(subject, problems)
        elif status == EXIT_INTERRUPTED:
            raise KeyboardInterrupt
        elif status == EXIT_INPUT and self._error_message:  # Go's runtime also exits 2, without an event
            error = InputError(self._error_message)
            for name, cause in self._conversion_errors.items():
                if f'"{name}"' in self._error_message:
                    error.add_note(f"Column {name!r} could not be converted to Arrow: {cause}")
            raise error
        elif status != 0:
            details = "".join(self._unparsed_lines[:20])
            raise GpusampleError(self._error_message or f"gpusample {self.name} exited with status {status}\n{details}")


def read_schema(path: Path) -> pa.Schema:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_file(file).schema


def read_arrow(path: Path) -> pa.Table:
    """Read an Arrow IPC file into memory, so that the file can be removed."""
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_file(file).read_all()
