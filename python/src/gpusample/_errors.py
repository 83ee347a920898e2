"""The exceptions and warnings of the package."""

import os
import warnings


class GpusampleError(Exception):
    """A failure of a device, a disk or the binary, and the base class of the other errors."""


class InputError(GpusampleError, ValueError):
    """An error in the model, the data or an option. The message gives its location, cause and remedy."""


class VersionError(GpusampleError):
    """The binary is missing, or is of another release than the package."""


class UntrustedWarning(UserWarning):
    """A result is complete, but its diagnostics found a problem."""


def warn_untrusted(subject: str, problems: list[str]) -> None:
    """Issue an UntrustedWarning at the line that called the package."""
    message = "\n  - ".join([f"Do not trust {subject}:", *problems])
    warnings.warn(message, UntrustedWarning, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))
