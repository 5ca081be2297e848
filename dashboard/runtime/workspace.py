"""One visitor's ratings, settings and results. Nothing in it is shared with another visitor."""

import gc
import secrets
import weakref
from collections.abc import Callable, Hashable
from dataclasses import fields, replace
from typing import Any

from dashboard.runtime.jobs import Job
from dashboard.runtime.sources import ProjectSource, Source
from hrm_engine import Review
from hrm_engine.model.stages import Progress
from hrm_engine.projects.history import Event, edited, edits
from hrm_engine.settings import Settings

KEPT_RESULTS = 48  # derived tables and figures; the least recently used goes first


class Workspace:
    """Each step (reading, fitting, flagging) keeps one job, under a key that holds all that the step depends on."""

    def __init__(self) -> None:
        self.source: Source | None = None
        self.settings = Settings()
        self.preset = Settings()  # from a settings file or the command line; it says how to read later uploads too
        self.hidden = False
        self.last: int | None = None  # review only so many of the latest periods
        self.reviewed: tuple[int | None, Review] | None = None  # the review last shown, and its `last`
        self.drafts: dict[str, Any] = {}  # what is typed and not yet saved, by page
        self.token = secrets.token_hex(6)  # stands for the unsaved ratings in the address
        self.address: dict[str, str] = {}  # the parameters that bring a reload back to what is open
        self.news: list[Event] = []  # colleagues' changes to the open project, until they are dismissed
        self.seen = 0  # the last event of the project's history that has been taken in
        self._stored = Settings()  # the project's settings, as far as this visitor knows
        self._keys: dict[Hashable, Any] = {}
        self._jobs: dict[Hashable, Job] = {}
        self._derived: dict[Hashable, Any] = {}
        weakref.finalize(self, _cancel, self._jobs)  # a visitor who leaves stops using the processor

    def open(self, source: Source | None, settings: Settings) -> None:
        """Start again with other ratings."""
        self.last, self.news, self.seen = None, [], 0
        if isinstance(source, ProjectSource):
            self._stored = source.stored
        self._let_go(source)
        self.settings = settings

    def _let_go(self, source: Source | None) -> None:
        """Drop everything that came from the last source."""
        _cancel(self._jobs)
        for held in (self._jobs, self._keys, self._derived):
            held.clear()
        self.source, self.reviewed = source, None
        gc.collect()  # pages that have run still hold the old results, in cycles

    def catch_up(self) -> None:
        """Take in what anyone has changed in the open project. Options from the command line stay on top of it."""
        if not isinstance(self.source, ProjectSource):
            return
        revision, stored, events = self.source.project.state(self.seen)
        if revision != self.source.revision:
            self._let_go(replace(self.source, revision=revision))
        if stored != self._stored:
            own = self.settings != self._stored
            self.change(edited(self.settings, edits(self._stored, stored)) if own else stored, self.hidden)
            self._stored = stored
        self.news += [event for event in events if not event.own and event not in self.news]
        self.seen = events[-1].id if events else self.seen

    def set_settings(self, settings: Settings) -> None:
        """The visitor's own change. In a project it is stored, and merged with any that they have not yet seen."""
        if isinstance(self.source, ProjectSource) and settings != self.settings:
            self.source.project.change_settings(self.settings, settings)
            self._stored = edited(self._stored, edits(self.settings, settings))
        self.change(settings, self.hidden)

    def change(self, settings: Settings, hidden: bool) -> None:
        if (settings, hidden) != (self.settings, self.hidden):
            self._derived.clear()
            self.reviewed = None
        self.settings, self.hidden = settings, hidden

    def key(self, *groups: type) -> tuple[Any, ...]:
        """The source, and the values of some groups of settings."""
        return (self.source, *(getattr(self.settings, field.name) for group in groups for field in fields(group)))

    def job(self, step: Hashable, key: Any, work: Callable[[Progress], Any], text: str) -> Job:
        """The step's job for this key. One for another key is cancelled and replaced."""
        if step not in self._jobs or self._keys[step] != key:
            self.forget(step)
            self._keys[step], self._jobs[step] = key, Job(work, text)
        return self._jobs[step]

    def finished(self, step: Hashable, key: Any) -> Job | None:
        """The step's job if it has run to its end for this key. Starts nothing."""
        return self._jobs[step] if self._keys.get(step) == key and self._jobs[step].wait() else None

    def forget(self, step: Hashable) -> None:
        if step in self._jobs:
            self._jobs.pop(step).cancel()
            del self._keys[step]

    def derived(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        key = call_key(function, arguments, options)
        found = self._derived.pop(key) if key in self._derived else function(*arguments, **options)
        self._derived[key] = found
        if len(self._derived) > KEPT_RESULTS:
            del self._derived[next(iter(self._derived))]
        return found


class _Same:
    """A key for a table or an array, which stands for that very object and keeps it alive."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


def call_key(function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Hashable:
    return function, _frozen(arguments), _frozen(options)


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        return tuple((name, _frozen(part)) for name, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(_frozen(part) for part in value)
    try:
        hash(value)
    except TypeError:
        return _Same(value)
    return value


def _cancel(jobs: dict[Hashable, Job]) -> None:
    for job in jobs.values():
        job.cancel()
