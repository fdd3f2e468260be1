"""How much of the project's tests a session took in."""

from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Self

import pytest


@dataclass(frozen=True)
class Scope:
    # By the user's choice, some files weren't read.
    omits_files: bool
    # By the user's choice, some tests that were read didn't run.
    omits_tests: bool
    # A file or folder that skipped itself, as for want of an API key.
    skipped: str

    @classmethod
    def of(cls, config: pytest.Config, skipped: str) -> Self:
        omits_files = _has_any(config, "ignore", "ignore_glob", "lf") or not _names_every_folder(config)
        return cls(omits_files, _has_any(config, "keyword", "markexpr", "deselect", "stepwise"), skipped)

    @property
    def is_narrowed(self) -> bool:
        return self.omits_files or self.omits_tests

    @property
    def unread(self) -> str:
        """Why there may be tests that pytest never saw, as a clause."""
        if self.skipped:
            return f"pytest skipped {self.skipped}"
        return "pytest read only some of the test files" if self.omits_files else ""


def _has_any(config: pytest.Config, *options: str) -> bool:
    return any(config.getoption(option, None) for option in options)


def _names_every_folder(config: pytest.Config) -> bool:
    if config.args_source is config.ArgsSource.TESTPATHS:
        return True
    root = config.rootpath
    given = [(config.invocation_params.dir / path).resolve() for path in config.args]
    wanted = [
        Path(path) for pattern in config.getini("testpaths") for path in glob(str(root / pattern), recursive=True)
    ]
    return all(any(folder.resolve().is_relative_to(path) for path in given) for folder in wanted or [root])
