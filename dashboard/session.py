"""What a page asks for: this visitor's ratings, review and settings, with names hidden when that is on.

A `require_` function returns its result, or says what is missing, shows progress, and stops the page.
"""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import fields, replace
from typing import Any, Literal

import pandas as pd
import streamlit as st

import hrm_engine
from dashboard.paths import page_path
from dashboard.reports.privacy import aliases, hide_names
from dashboard.runtime import signin, waiting
from dashboard.runtime.sources import ProjectSource, Source
from dashboard.runtime.workspace import Workspace, call_key
from hrm_engine.model.stages import Progress
from hrm_engine.projects import Project
from hrm_engine.ratings.periods import span
from hrm_engine.ratings.record import Ratings
from hrm_engine.settings import ModelOptions, ReadingOptions, Settings

HIDE_NAMES = "hide_names"  # the switch's key, and its name in the address
_WORKSPACE = "workspace"
_FOCUS = "focus"  # the chosen item, and the chosen rater under their real name
# Besides the reading options.
_ABOUT_ONE_FILE = ("reference_raters", "classes", "cut_scores", "total_items", "reread_budget", "qualifying_papers")
_COACHING = ("rater", "item", "effect", "action", "done")
_READING = "Reading the ratings"


def workspace() -> Workspace:
    if _WORKSPACE not in st.session_state:
        st.session_state[_WORKSPACE] = Workspace()
    return st.session_state[_WORKSPACE]


def started() -> bool:
    """False on a visitor's first run."""
    return _WORKSPACE in st.session_state


def forget_widgets() -> None:
    """Drop every choice made on a page, since any of them may hold a name."""
    for key in set(st.session_state) - {_WORKSPACE, HIDE_NAMES, _FOCUS}:
        del st.session_state[key]


def open_source(source: Source | None) -> None:
    """Show other ratings, or none. Settings that come with them replace the present ones."""
    space = workspace()
    st.session_state.pop(_FOCUS, None)
    if isinstance(source, ProjectSource):
        source = replace(source, project=Project(source.project.path, signin.visitor_name()))
    space.open(source, source.settings if source and source.settings else carried_over(space.preset))
    space.catch_up()
    space.news.clear()  # what happened before the visitor came is no news


def carried_over(preset: Settings) -> Settings:
    """The settings for another file. Whatever names a file's columns, scales or raters comes from `preset` instead."""
    kept = replace(settings(), **{name: getattr(preset, name) for name in _ABOUT_ONE_FILE})
    return _reading_from(preset, kept)


def source() -> Source | None:
    return workspace().source


def settings() -> Settings:
    """The settings, with real names in them. What is shown or exported takes `ratings.settings` instead."""
    return workspace().settings


def set_settings(changed: Settings) -> None:
    """Call it from a widget's callback: in the page's body, a stale widget would undo a colleague's change."""
    workspace().set_settings(changed)


def names_hidden() -> bool:
    return workspace().hidden


def rater_aliases() -> pd.Series:
    """What each rater is called on the pages just now, by real name."""
    ratings = read_source()
    return cached(aliases, ratings, "rater") if names_hidden() else ratings.labels("rater").to_series()


def review_log() -> pd.DataFrame:
    """The open project's log, with raters as the pages call them. Hiding names drops all free text."""
    log = require_source().log(settings())
    log = log.assign(rater=log["rater"].map(rater_aliases())).dropna(subset="rater")
    return log.assign(text="", author="") if names_hidden() else log


def rater_address(rater: str) -> str:
    """What stands for a rater in the address. It is never their name, which Back would bring onto a projector."""
    return rater if names_hidden() else _address(rater)


def rater_at(address: str) -> str | None:
    """The rater whom an address, an alias or a real name stands for, as the pages call them just now."""
    name = cached(_real_names, read_source()).get(address)
    return None if name is None else rater_aliases()[name]


def _address(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def _real_names(ratings: Ratings) -> dict[str, str]:
    alias = aliases(ratings, "rater")[ratings.labels("rater")]
    return {text: name for name, other in alias.items() for text in (_address(name), other, name)}


def focus(kind: Literal["item", "rater"]) -> str | None:
    """The item or rater last chosen on any page, as the pages call them just now."""
    name = st.session_state.get(_FOCUS, {}).get(kind)
    return rater_aliases().get(name) if kind == "rater" and name else name


def set_focus(kind: Literal["item", "rater"], name: str | None) -> None:
    if kind == "rater":
        shown = rater_aliases()
        name = next(iter(shown.index[shown == name]), None)
    st.session_state.setdefault(_FOCUS, {})[kind] = name


def cached[Result](function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Call a module's function, or return what it gave last time. Tables count as equal only if they are one object."""
    return workspace().derived(function, *arguments, **options)


def background[Result](text: str, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """As `cached`, for long work: the function also gets `progress=`, and the page stops until it has finished.

    One result is kept for each function and text.
    """
    key = call_key(function, arguments, options)
    return _await((function, text), key, lambda progress: function(*arguments, progress=progress, **options), text)


def require_names_shown(reason: str) -> None:
    """For a page that cannot do its job without real names."""
    if names_hidden():
        st.info(f"{reason} Turn off **Hide names** to see it.", icon=":material/visibility_off:")
        st.stop()


def require_source() -> Source:
    opened = source()
    if opened is None:
        st.info("This page needs ratings. Upload a file, or try a sample.", icon=":material/upload_file:")
        st.page_link(page_path("start"), label="Open ratings", icon=":material/arrow_forward:")
        st.stop()
    return opened


def read_source() -> Ratings:
    """All the ratings, under their real names. Raises InputError if they cannot be read."""
    return _await(*_step("read"), _reading(require_source(), settings()), _READING)


def start_reading() -> None:
    """Give the reader a moment before the page is drawn, so that the top bar can describe most files at once."""
    if opened := source():
        waiting.soon(workspace().job(*_step("read"), _reading(opened, settings()), _READING))


def _reading(opened: Source, chosen: Settings) -> Callable[[Progress], Ratings]:
    return lambda _: opened.read(chosen)


def require_ratings(*, whole: bool = False) -> Ratings:
    """The ratings of the chosen days, or the `whole` window. They need no fit, and carry the present settings."""
    read, chosen, last = read_source(), settings(), _last(whole)
    current = _await("current", (read, chosen), lambda _: _with_settings(read, chosen), _READING)
    shown = _await("hidden", current, lambda _: hide_names(current), "Hiding names") if names_hidden() else current
    return _await("span", (shown, last), lambda _: span(shown, last), _READING) if last else shown


def _with_settings(ratings: Ratings, chosen: Settings) -> Ratings:
    return replace(ratings, settings=_reading_from(ratings.settings, chosen))


def _reading_from(source: Settings, others: Settings) -> Settings:
    return replace(others, **{field.name: getattr(source, field.name) for field in fields(ReadingOptions)})


def require_review(*, whole: bool = False) -> hrm_engine.Review:
    """Flags and findings, after any coaching in the log. `review.fit.ratings` is what `require_ratings` returns."""
    fit, ratings = _require_fit(whole), require_ratings(whole=whole)

    def work(_: Progress) -> hrm_engine.Review:
        return hrm_engine.monitor(replace(fit, ratings=ratings))

    step = ("review", names_hidden(), bool(_last(whole)))
    review, space = _await(step, (fit, ratings), work, "Comparing each rater with the typical rater"), workspace()
    if isinstance(space.source, ProjectSource):
        review = cached(_coached, review, *review_log()[list(_COACHING)].itertuples(index=False, name=None))
    if _last(whole) == space.last:
        space.reviewed = space.last, review
    return review


def _coached(review: hrm_engine.Review, *entries: tuple[str, ...]) -> hrm_engine.Review:
    return review.coached(pd.DataFrame(entries, columns=list(_COACHING)))


def finished_review() -> hrm_engine.Review | None:
    """The review of the chosen days, if a page has asked for it under the present settings. Starts nothing."""
    space = workspace()
    return space.reviewed[1] if space.reviewed and space.reviewed[0] == space.last else None


def _require_fit(whole: bool = False) -> hrm_engine.Fit:
    read, chosen, last = read_source(), settings(), _last(whole)

    def work(progress: Progress) -> hrm_engine.Fit:
        return hrm_engine.fit(span(_with_settings(read, chosen), last), progress=progress)

    return _await(*_step("fit", whole), work, "Fitting the model")


def patz() -> pd.DataFrame | None:
    """The Patz model's raters. Until they are ready this shows progress and returns None, and the page goes on."""
    fit, space = _require_fit(), workspace()
    job = space.job("patz", fit, fit.patz_estimates, "Fitting the Patz model")
    if not waiting.ready(job, lambda: space.forget("patz")):
        return None
    job.result()
    return require_review().fit.patz


def finished(name: Literal["read", "fit"]) -> Any:
    """The ratings as read, or their fit, if that is at hand and up to date; otherwise None. Starts nothing."""
    job = workspace().finished(*_step(name))
    return job.result() if job and not job.failed else None


def _step(name: Literal["read", "fit"], whole: bool = False) -> tuple[Hashable, Any]:
    """Where the result is kept, and all that it depends on. A flag's threshold is in neither key."""
    space, last = workspace(), _last(whole)
    if name == "read":
        return name, space.key(ReadingOptions)
    return (name, bool(last)), (space.key(ReadingOptions, ModelOptions), last and (last, space.settings.period))


def _last(whole: bool) -> int | None:
    return None if whole else workspace().last


def _await[Result](step: Hashable, key: Any, work: Callable[[Progress], Result], text: str) -> Result:
    space = workspace()
    job = space.job(step, key, work, text)
    if not waiting.ready(job, lambda: space.forget(step)):
        st.stop()
    return job.result()
