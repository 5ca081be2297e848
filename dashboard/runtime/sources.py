"""Where ratings come from: files on disk, uploads or a saved project."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd

from hrm_engine.errors import InputError
from hrm_engine.projects import Note, Project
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

    def log(self, settings: Settings) -> pd.DataFrame:
        """The review log, as `Project.notes` gives it, under the raters' merged names. Files have no entries."""
        return pd.DataFrame(columns=["id", *(field.name for field in fields(Note)), "written"])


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
    revision: str

    def read(self, settings: Settings) -> Ratings:
        return self.project.ratings(settings)

    def log(self, settings: Settings) -> pd.DataFrame:
        notes = self.project.notes()
        return notes.assign(rater=notes["rater"].replace(settings.merge))


def project_source(project: Project) -> ProjectSource:
    """Refuses a file that is missing, damaged, too new or no project."""
    revision, stored, _ = project.state()
    return ProjectSource(name=project.name, project=project, stored=stored, revision=revision, settings=stored)
