"""What `raterscope fit` and `raterscope report` share: their options, and the way from them to a review."""

import argparse
from dataclasses import replace

import hrm_engine
from dashboard.commands import options, output
from dashboard.reports import briefing
from dashboard.reports.bundle import Exports
from dashboard.reports.privacy import aliases, hide_names
from hrm_engine.model.stages import Progress
from hrm_engine.monitoring.today import today
from hrm_engine.training.room import is_session
from hrm_engine.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output.add_argument(parser)
    scores = parser.add_argument_group("rereads, and decisions on a total")
    scores.add_argument("--rereads", metavar="N", type=int, help="the budget of rereads (default: 5%% of responses)")
    scores.add_argument("--cut", metavar="SCORE", type=float, action="append", help="a cut score; may be repeated")
    scores.add_argument("--total", metavar="ITEM", action="append", help="an item of the total (default: all)")
    training = parser.add_argument_group("qualifying")
    training.add_argument("--pass-mark", metavar="PERCENT", type=float, help="the share that must match the key")
    training.add_argument("--tries", metavar="N", type=int, help="the attempts that count (default: all)")
    options.add_span_argument(parser)
    options.add_input_arguments(parser)


def chosen_ratings(arguments: argparse.Namespace) -> hrm_engine.Ratings:
    """The ratings, with every option in their settings."""
    if arguments.pass_mark is not None and not 1 < arguments.pass_mark <= 100:
        raise hrm_engine.InputError(f"--pass-mark takes a percentage, such as 70, not {arguments.pass_mark:g}.")
    given = {
        "reread_budget": arguments.rereads,
        "cut_scores": arguments.cut,
        "total_items": arguments.total,
        "qualifying_target": arguments.pass_mark and arguments.pass_mark / 100,
        "qualifying_attempts": arguments.tries,
    }
    ratings = options.chosen_ratings(arguments)
    return ratings.under(
        ratings.settings.replace(**{name: value for name, value in given.items() if value is not None})
    )


def exports(arguments: argparse.Namespace, ratings: hrm_engine.Ratings, progress: Progress, hidden: bool) -> Exports:
    fit, source = hrm_engine.fit(ratings, progress=progress), options.chosen_source(arguments)
    log = source.log(ratings.settings)
    if hidden:
        fit = replace(fit, ratings=hide_names(fit.ratings))
        log = log.assign(rater=log["rater"].map(aliases(ratings, "rater")))
    progress(1, "Comparing each rater with the typical rater")
    return Exports(hrm_engine.monitor(fit).coached(log), source.name, hidden)


def outcome(made: Exports) -> list[str]:
    """What a command prints when it is done."""
    review, training = made.review, made.training
    counts, state = today(review).counts, "The fit converged." if review.fit.converged else briefing.NOT_CONVERGED
    findings = f"{counted(counts.findings, 'finding')} about the items and the design."
    qualifying = [f"{training.headline()}.", training.rule, *training.room.doubts()] if training else []
    if training and is_session(review.fit.ratings):
        return qualifying
    return [state, *briefing.first_words(review), briefing.summary(counts), findings, *qualifying]
