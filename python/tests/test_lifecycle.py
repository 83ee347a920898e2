"""Temporary files, saving, interrupts, warnings and versions."""

import gc
import os
import pickle
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import gpusample

type Fit = gpusample.Fit[pd.DataFrame]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")

LONG_FIT = """
import sys, gpusample
gpusample.fit("y ~ 1", {"y": [1.0, 2.5, 2.0, 4.0, 3.0, 2.2]}, draws=5_000_000, chains=1, progress=True, out=%r)
"""


@posix_only
def test_temporary_files_are_private_and_removed(data: pd.DataFrame, temporary_root: Path) -> None:
    fit = gpusample.fit("y ~ x", data)
    fit.predict(data)
    assert list(temporary_root.iterdir()) == [fit.directory]
    assert {path.stat().st_mode & 0o077 for path in temporary_root.rglob("*")} == {0}
    del fit
    gc.collect()
    assert not list(temporary_root.iterdir())


def test_close_removes_only_a_temporary_directory(data: pd.DataFrame, tmp_path: Path) -> None:
    with gpusample.fit("y ~ x", data) as temporary, gpusample.fit("y ~ x", data, out=tmp_path / "fit") as saved:
        pass
    assert saved.directory.exists() and not temporary.directory.exists()
    with pytest.raises(gpusample.InputError, match="closed"):
        temporary.summary()
    assert "closed" in repr(temporary)


def test_pickle_outlives_the_original(data: pd.DataFrame) -> None:
    with gpusample.fit("y ~ x", data) as fit:
        expected, pickled = fit.predict(), pickle.dumps(fit)
    pd.testing.assert_frame_equal(pickle.loads(pickled).predict(), expected)


def test_save_and_load(fit: Fit, tmp_path: Path) -> None:
    fit.save(tmp_path / "a/b")
    pd.testing.assert_frame_equal(gpusample.load(tmp_path / "a/b").summary(), fit.summary())
    assert isinstance(gpusample.load(tmp_path / "a/b", library="polars").summary(), pl.DataFrame)
    (tmp_path / "a/b/draws.arrow").write_bytes(b"")
    with pytest.raises(gpusample.InputError, match="draws.arrow"):
        gpusample.load(tmp_path / "a/b")


def test_save_destroys_nothing(fit: Fit, data: pd.DataFrame, tmp_path: Path) -> None:
    (tmp_path / "summary.csv").write_text("mine")
    for force in False, True:
        with pytest.raises(gpusample.InputError, match="other files"):
            fit.save(tmp_path, force=force)
    assert (tmp_path / "summary.csv").read_text() == "mine"

    earlier = gpusample.fit("y ~ 1", data, out=tmp_path / "fit")
    (earlier.directory / "notes.txt").write_text("mine")
    with pytest.raises(gpusample.InputError, match="force=True"):
        fit.save(earlier.directory)
    earlier.save(earlier.directory, force=True)
    assert len(earlier.summary()) == 2
    fit.save(earlier.directory, force=True)
    assert gpusample.load(earlier.directory).manifest == fit.manifest
    assert (earlier.directory / "notes.txt").read_text() == "mine"
    with pytest.raises(gpusample.InputError, match="replaced"):
        earlier.summary()


def test_resume_extends_a_fit_and_refuses_other_data(data: pd.DataFrame, tmp_path: Path) -> None:
    gpusample.fit("y ~ x", data, out=tmp_path / "fit", draws=500)
    assert gpusample.fit("y ~ x", data, out=tmp_path / "fit", draws=600, resume=True).manifest["draws"] == 600
    assert gpusample.fit(out=tmp_path / "fit", draws=700, resume=True).manifest["draws"] == 700
    with pytest.raises(gpusample.InputError, match="changed"):
        gpusample.fit("y ~ x", data[1:], out=tmp_path / "fit", resume=True)


def start_long_fit(out: str | None) -> subprocess.Popen[bytes]:
    """Return a Python process whose progress bar shows that it is sampling."""
    process = subprocess.Popen([sys.executable, "-c", LONG_FIT % out], stderr=subprocess.PIPE, start_new_session=True)
    assert process.stderr is not None
    output = b""
    while b"| sampling" not in output:
        chunk = os.read(process.stderr.fileno(), 4096)
        assert chunk, output
        output += chunk
    return process


@posix_only
@pytest.mark.parametrize("signals_group", [False, True], ids=["kernel", "terminal"])
def test_interrupt_keeps_the_checkpoint(temporary_root: Path, signals_group: bool) -> None:
    process = start_long_fit(None)
    (os.killpg if signals_group else os.kill)(process.pid, signal.SIGINT)
    traceback = process.communicate(timeout=60)[1].decode()
    assert process.returncode == -signal.SIGINT
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    (directory,) = re.findall(r"out='(.+)', resume=True", traceback)
    assert list(temporary_root.iterdir()) == [Path(directory)]
    assert gpusample.fit(out=directory, resume=True, ess=1000).manifest["rows"] == 6


def test_untrusted_fit_warns_and_carries_its_problems(data: pd.DataFrame, tmp_path: Path) -> None:
    with pytest.warns(gpusample.UntrustedWarning, match="Do not trust the fit") as warnings:
        fit = gpusample.fit("y ~ x", data, draws=5, out=tmp_path / "fit")
    assert [warning.filename for warning in warnings] == [__file__]
    assert not fit.is_trusted
    assert fit.problems[0] in str(warnings[0].message) and fit.problems[0] in repr(fit)
    with pytest.warns(gpusample.UntrustedWarning):
        assert gpusample.load(tmp_path / "fit").problems == fit.problems
    with pytest.warns(gpusample.UntrustedWarning):
        assert len(fit.predict()) == len(data)


def test_progress_bar_is_off_without_a_terminal(data: pd.DataFrame, capfd: pytest.CaptureFixture[str]) -> None:
    gpusample.fit("y ~ x", data)
    assert capfd.readouterr() == ("", "")


def test_version_is_that_of_the_repository() -> None:
    assert gpusample.__version__ == (Path(__file__).parents[2] / "VERSION").read_text().strip()


@posix_only
def test_missing_or_mismatched_binary(
    data: pd.DataFrame, temporary_root: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    binary = temporary_root.parent / "gpusample"
    monkeypatch.setenv("GPUSAMPLE_BINARY", str(binary))
    with pytest.raises(gpusample.VersionError, match="does not exist"):
        gpusample.fit("y ~ x", data)
    binary.write_text("#!/bin/sh\necho gpusample version 0.0.1+abc\n")
    binary.chmod(0o700)
    with pytest.raises(gpusample.VersionError, match=f"version {gpusample.__version__}, but .* version '0.0.1'"):
        gpusample.fit("y ~ x", data)
