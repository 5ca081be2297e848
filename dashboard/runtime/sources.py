"""Where ratings come from: files on disk, uploads or a saved project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from hrm_engine.errors import InputError
from hrm_engine.projects.store import Project, differences
from hrm_engine.ratings import Ratings, Upload, read_ratings
from hrm_engine.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """Ratings that can be read again under other settings. Results belong to one Source object, never to a name."""

    name: str
    files: tuple[Upload | Path, ...] = ()
    settings: Settings | None = None  # those that came with it

    def read(self, settings: Settings) -> Ratings:
        return read_ratings(list(self.files), settings)

    def keep_settings(self, old: Settings, new: Settings) -> None:
        """Called when the user changes a setting. Files have no place to keep one."""


def from_files(files: Sequence[Upload | Path]) -> Source:
    return Source(name=files[0].name + (f" and {len(files) - 1} more" if files[1:] else ""), files=tuple(files))


def from_uploads(uploads: Sequence[Upload]) -> Source:
    """Ratings files, among which there may be a settings file."""
    settings = [upload for upload in uploads if upload.name.lower().endswith(".toml")]
    files = [upload for upload in uploads if upload not in settings]
    if not files or len(settings) > 1:
        raise InputError("Upload one settings file together with the ratings, or load it later on the Settings page.")
    return replace(from_files(files), settings=Settings.from_toml(settings[0].content) if settings else None)


@dataclass(frozen=True, eq=False, kw_only=True)
class ProjectSource(Source):
    project: Project
    stored: Settings  # what the file held when this was made
    revision: str = ""  # empty until a visitor has opened it

    def read(self, settings: Settings) -> Ratings:
        return self.project.ratings(settings)

    def keep_settings(self, old: Settings, new: Settings) -> None:
        self.project.change_settings(old, new)

    def refreshed(self, settings: Settings) -> Self:
        """The project as it is now. Stored settings that have changed meanwhile overrule those given."""
        revision, stored = self.project.revision(), self.project.settings()
        return replace(
            self, revision=revision, stored=stored, settings=settings.replace(**differences(self.stored, stored))
        )


def project_source(project: Project) -> ProjectSource:
    project.revision()  # refuses a file that is missing, too new or no project
    stored = project.settings()
    return ProjectSource(name=project.name, project=project, stored=stored, settings=stored)
