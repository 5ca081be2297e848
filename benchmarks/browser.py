"""Time the dashboard in Chromium, and watch the server's memory. Run: python benchmarks/browser.py [PART ...]

A time runs from the click or the upload to the last frame in which the page was still busy. Memory and processor time
are read from /proc, so this needs Linux.
"""

import argparse
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from hrm_engine.simulate import Design, even_item, simulate

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "browser"))
import driver

DESIGNS = {
    "paper": Design(planted_share=0.15),
    "million": Design(250_000, raters=500, planted_share=0.15),
    "crowd": Design(110_000, (even_item("essay", 5),), raters=11_000, workload_spread=0, planted_share=0.15),
}
WATCH = f"""() => {{
    const idle = {driver.IDLE};
    window.watch = {{}};
    for (const kind of ["click", "change"])
        document.addEventListener(kind, () => watch.start ??= performance.now(), true);
    let busy = false;
    const look = () => {{
        if (busy) watch.end = performance.now();
        busy = !idle();
        requestAnimationFrame(look);
    }};
    look();
}}"""
Row = tuple[str, float, str]  # what was measured, its value, its unit


class Bench:
    def __init__(self, browser: Browser, folder: Path, seed: int) -> None:
        self.browser, self.folder, self.seed = browser, folder, seed

    def file(self, design: str) -> Path:
        """Ratings that the server has not seen before."""
        self.seed += 1
        path = self.folder / f"{design}.csv"
        simulate(DESIGNS[design], self.seed).ratings.to_csv(path, index=False)
        return path

    @contextmanager
    def server(self, people: int = 1) -> Iterator[tuple[int, list[Any]]]:
        """A new server's process id, and some people at its first screen."""
        with driver.serving(folder=self.folder) as (url, process):
            visitors = [driver.Visitor(self.browser, url).visit() for _ in range(people)]
            for visitor in visitors:
                visitor.context.set_default_timeout(600_000)
                visitor.page.evaluate(WATCH)
            yield process.pid, visitors
            for visitor in visitors:
                visitor.context.close()


def timed(visitor: Any, action: Callable[..., Any], *arguments: Any) -> float:
    visitor.page.evaluate("window.watch = {}")
    action(*arguments)
    visitor.received.clear()
    return visitor.page.evaluate("(watch.end - watch.start) / 1000")


def upload(visitor: Any, path: Path) -> float:
    visitor.go("Open ratings")
    return timed(visitor, visitor.upload, path)


def megabytes(pid: int, field: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def processor_share(pid: int, seconds: float = 1.0) -> float:
    def used() -> float:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def pages(design: str, bench: Bench) -> Iterator[Row]:
    """Upload to flags, then every page twice: a first visit does that page's own work, such as the Patz fit."""
    with bench.server() as (pid, (visitor,)):
        yield "upload to flags, new server", upload(visitor, bench.file(design)), "s"
        if design == "paper":
            yield (
                "upload to flags, median of 5 more",
                median(upload(visitor, bench.file(design)) for _ in range(5)),
                "s",
            )
        titles = visitor.titles()
        first, again = ([timed(visitor, visitor.go, title) for title in titles] for _ in range(2))
        for title, one, other in zip(titles, first, again, strict=True):
            yield f"{title}, first visit", one, "s"
            yield f"{title}, again", other, "s"
        yield "change of page, median of first visits", median(first), "s"
        yield "change of page, median of later visits", median(again), "s"
        visitor.go("Rater")
        yield "change of rater, median of 5", median(_next_rater(visitor, place) for place in range(1, 6)), "s"
        yield "server's peak memory", megabytes(pid, "VmHWM"), "MB"


def _next_rater(visitor: Any, place: int) -> float:
    visitor.main.get_by_role("combobox", name="Rater").first.click()
    option = visitor.page.get_by_role("option").nth(place)
    return timed(visitor, lambda: (option.click(), visitor.settle()))


def five_people(bench: Bench) -> Iterator[Row]:
    """Four change pages while the fifth fits a million ratings; then the fifth cancels."""
    with bench.server(5) as (pid, (busy, *others)):
        for visitor in others:
            visitor.upload(bench.file("paper")).go("Flags").go("Today")
        quiet = [timed(visitor, visitor.go, "Flags") for visitor in others]
        yield "change of page with no fit running, median", median(quiet), "s"
        fitting, path, during = busy.main.get_by_text("Fitting the"), bench.file("million"), []

        def start_fit() -> None:
            busy.menu("Open ratings").click()
            busy.page.locator(".st-key-upload input[type=file]").set_input_files(path)
            fitting.wait_for()

        for visitor in others:
            visitor.go("Today")
            start_fit()
            during.append(timed(visitor, visitor.go, "Flags"))
        yield "change of page during another's fit, median", median(during), "s"
        yield "change of page during another's fit, worst", max(during), "s"
        start_fit()
        yield "server's processor use during the fit", 100 * processor_share(pid, 0.5), "%"
        yield "Cancel to an answer", timed(busy, busy.click, "Cancel"), "s"
        busy.main.get_by_text("Cancelled").wait_for()
        yield "server's processor use after Cancel", 100 * processor_share(pid), "%"


def fifty_uploads(bench: Bench) -> Iterator[Row]:
    with bench.server() as (pid, (visitor,)):
        for count in range(1, 51):
            upload(visitor, bench.file("paper"))
            visitor.go("Criteria")
            if count == 1 or count % 10 == 0:
                yield f"server's memory after {count}", megabytes(pid), "MB"


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {name: partial(pages, name) for name in DESIGNS}
PARTS |= {"people": five_people, "uploads": fifty_uploads}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    chosen = parser.parse_args(arguments)
    if unknown := set(chosen.parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    print(f"Chromium, seed {chosen.seed}, {os.process_cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        bench = Bench(driver.launch(playwright), Path(folder), chosen.seed)
        for part in chosen.parts or PARTS:
            for what, value, unit in PARTS[part](bench):
                print(f"{part:<9}{what:<48}{value:>8.{2 if unit == 's' else 0}f} {unit}", flush=True)


if __name__ == "__main__":
    main()
