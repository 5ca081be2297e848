import pytest
from cachetools import TTLCache

from dashboard.runtime import kept
from dashboard.runtime.sources import from_files
from hrm_engine import Settings
from hrm_engine.ratings import Upload

ANN, MEGABYTE = ("browser", "ann"), 2**20


@pytest.fixture
def clock(monkeypatch):
    now = [0]
    monkeypatch.setattr(kept, "_kept", TTLCache(5 * MEGABYTE, kept.HOURS, lambda: now[0], kept.Kept.size))
    return now


def upload(megabytes):
    return kept.Kept(from_files([Upload("a.csv", bytes(megabytes * MEGABYTE))]), Settings(), Settings(), {})


def test_an_upload_comes_back_to_its_owner_alone_and_not_for_ever(clock):
    kept.keep(ANN, "tab", mine := upload(1))
    kept.keep(("", ""), "tab", mine)  # a browser that takes no cookies would share its uploads with all such
    assert kept.find(ANN, "tab") is mine
    assert not any(kept.find(other, "tab") for other in [("browser", "bob"), ("other", "ann"), ("", "")])
    clock[0] = kept.HOURS
    assert kept.find(ANN, "tab") is None


def test_memory_is_bounded_and_the_least_recently_used_goes_first(clock):
    for token, megabytes in (("a", 2), ("b", 2), ("a", 2), ("c", 2), ("too large", 6)):
        kept.keep(ANN, token, upload(megabytes))
    assert [token for token in ("a", "b", "c", "too large") if kept.find(ANN, token)] == ["a", "c"]
