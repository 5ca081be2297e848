"""What `raterscope fit` and `raterscope report` share: their options, and the way from them to a review."""

import argparse
from codecs import BOM_UTF8
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import hrm_engine
from dashboard.commands import options, output
from dashboard.commands.forking import forked
from dashboard.reports import briefing
from dashboard.reports.privacy import aliases, hide_names
from dashboard.reports.tables import prepare_tables
from dashboard.runtime.sources import Source
from hrm_engine.model.fitting import fit_patz
from hrm_engine.monitoring.today import today
from hrm_engine.quality.totals import totals_of
from hrm_engine.ratings import receipt
from hrm_engine.training.room import has_qualifying, is_session
from hrm_engine.wording import counted

if TYPE_CHECKING:
    from dashboard.reports.slips import Session

# The tables that only a training session gives, each with how ours begins. A user's own file may have such a name.
TRAINING_TABLES: output.Earlier = {
    "who_may_start.csv": lambda content: content.removeprefix(BOM_UTF8).startswith(b"rater,team,may_start,outcome,"),
    "qualification.csv": lambda content: content.startswith(b"rater,attempt,item,papers,matched,outcome,"),
}
# Starts on what the tables will need, wherever the main work leaves a processor free. If that fails, so will the table.
_AHEAD = ThreadPoolExecutor(1)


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


class Reviewed(NamedTuple):
    title: str  # names the ratings
    review: hrm_engine.Review
    training: Session | None

    def outcome(self) -> list[str]:
        """What a command prints when it is done."""
        review, training = self.review, self.training
        qualifying = [f"{training.headline()}.", training.rule, *training.room.doubts()] if training else []
        if training and is_session(review.fit.ratings):
            return qualifying
        counts, state = today(review).counts, "The fit converged." if review.fit.converged else briefing.NOT_CONVERGED
        findings = f"{counted(counts.findings, 'finding')} about the items and the design."
        return [state, *briefing.split_findings(review.findings)[0], briefing.summary(counts), findings, *qualifying]


def chosen_source(arguments: argparse.Namespace) -> Source:
    """The files or the project, with every option in the settings."""
    if arguments.pass_mark is not None and not 1 < arguments.pass_mark <= 100:
        raise hrm_engine.InputError(f"--pass-mark takes a percentage, such as 70, not {arguments.pass_mark:g}.")
    given = {
        "reread_budget": arguments.rereads,
        "cut_scores": arguments.cut,
        "total_items": arguments.total,
        "qualifying_target": arguments.pass_mark and arguments.pass_mark / 100,
        "qualifying_attempts": arguments.tries,
    }
    source, given = options.chosen_source(arguments), {name: one for name, one in given.items() if one is not None}
    return replace(source, settings=(source.settings or hrm_engine.Settings()).replace(**given))


def reviewed(
    arguments: argparse.Namespace,
    meanwhile: Callable[[hrm_engine.Ratings], object] | None = None,
    hidden: bool = False,
    *,
    with_receipt: bool = False,
) -> Reviewed:
    """`meanwhile` is started beside the fit, on work that will be wanted later.

    Qualifying takes the whole window whatever --last says, or an earlier pass would be lost.
    """
    source = chosen_source(arguments)
    whole = source.read(source.settings or hrm_engine.Settings())
    ratings, log = options.chosen_span(whole, arguments), source.log(whole.settings)
    if with_receipt:
        print(*receipt(ratings).lines, sep="\n", flush=True)
    shown = ratings
    if hidden:
        log, whole = log.assign(rater=log["rater"].map(aliases(whole, "rater"))), hide_names(whole)
        shown = options.chosen_span(whole, arguments)
    with forked(partial(fit_patz, ratings), len(ratings)) as patz, output.progress() as progress:
        _AHEAD.submit(lambda: totals_of(shown).se)
        if meanwhile:
            _AHEAD.submit(meanwhile, shown)
        fit = hrm_engine.fit(ratings, progress=progress)
        fit = replace(fit, ratings=shown) if hidden else fit
        progress(1, "Comparing each rater with the typical rater")
        ahead = _AHEAD.submit(prepare_tables, shown)
        review = hrm_engine.monitor(fit).coached(log)
        fit.on_demand["patz"] = patz(lambda share, _: progress(share, "Fitting the Patz model"))
        ahead.result()  # the caller may fork
    if not has_qualifying(whole):
        return Reviewed(source.name, review, None)
    from dashboard.reports.slips import qualifying_session  # its templates would slow every other run

    return Reviewed(source.name, review, qualifying_session(whole, hidden))
