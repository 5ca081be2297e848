import errno
import io
import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import hrm_engine
from dashboard.paths import SAMPLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
threadpool_limits(1)  # the tests already run side by side
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every server and command would compile the project afresh


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party ratings and reference results, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture
def locked(tmp_path, monkeypatch):
    """A folder that may not be entered. Real permissions would not stop root."""

    def guarded(call):
        def refusing(path, *arguments, **options):
            if str(path).startswith(f"{tmp_path / 'locked'}{os.sep}"):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return call(path, *arguments, **options)

        return refusing

    monkeypatch.setattr(os, "stat", guarded(os.stat))
    monkeypatch.setattr(io, "open", guarded(io.open))
    return tmp_path / "locked"


@pytest.fixture(scope="session")
def review_of():
    """review_of(table or path, **settings) reads, fits and monitors."""
    return lambda source, **options: hrm_engine.monitor(hrm_engine.fit(hrm_engine.read_ratings(source, **options)))


@pytest.fixture(scope="session")
def effects_of():
    """The set of effects by (item, rater)."""
    return lambda review: review.flags.groupby(["item", "rater"])["effect"].agg(set).to_dict()


@pytest.fixture(scope="session")
def room(review_of):
    return review_of(SAMPLES / "training_room.csv")


@pytest.fixture(scope="session")
def paper(review_of):
    return review_of(SAMPLES / "paper_design.csv")
