"""The simulated scoring programmes on which the flags are measured."""

from dataclasses import replace

from hrm_engine.simulate import PAPER_ITEMS, PLANTED, Design, even_item, realistic

PAPER = Design(planted_share=0.15)
SHIFTS = ("lenient", "severe")


def scale_of(points: int, difficulty: float = 0.0) -> Design:
    """The paper's design on another scale. Two points have no ends to avoid."""
    items = tuple(even_item(item.name, points, item.a, difficulty, item.d) for item in PAPER_ITEMS)
    return replace(PAPER, items=items, planted=PLANTED if points > 2 else (*SHIFTS, "low_precision"))


def traits(count: int, examinees: int, raters: int, **changes: object) -> Design:
    """Each rater scores every trait of the essays that they read."""
    items = tuple(even_item(f"trait{number + 1}", 4, a=2.5, d=3.5) for number in range(count))
    return replace(Design(examinees, items, raters, workload_spread=0.0, traits=True, planted_share=0.15), **changes)


SPARSE = Design(8000, PAPER_ITEMS[:1], raters=30, workload_spread=0.3, second_reads=0.15)
REALISTIC = realistic(planted_share=0.2, planted_size=1.5)

SCENARIOS = {
    "paper's design": PAPER,
    "effects at 2/3 size": replace(PAPER, planted_size=2 / 3),
    "effects at 1.5 size": replace(PAPER, planted_size=1.5),
    "nobody planted": Design(),
    "400 examinees": replace(PAPER, examinees=400),
    "one item": replace(PAPER, items=PAPER_ITEMS[:1]),
    "15% second reads": replace(PAPER, second_reads=0.15),
    "8,000 essays, 15% second reads": replace(SPARSE, planted_share=0.15),
    "the same, 4 weak caseloads": replace(SPARSE, weak_caseloads=4),
    "two reads, 4 weak caseloads": replace(PAPER, weak_caseloads=4),
    "uneven workloads": replace(PAPER, workload_spread=1.3),
    **{f"{points} points": scale_of(points) for points in (2, 3, 4, 6, 9)},
    "ceiling": scale_of(5, difficulty=-1.3),
    "4 raters": replace(PAPER, examinees=600, raters=4, workload_spread=0.3, planted_share=0.25),
    "a third lenient": replace(PAPER, planted_share=1 / 3, planted=("lenient",)),
    "8 raters, 30 essays, 5 traits": traits(5, 120, 8),
    "8 raters, 60 essays, 5 traits": traits(5, 240, 8),
    "20 raters, 5 traits": traits(5, 1500, 20),
    "20 raters, 10 traits": traits(10, 1500, 20),
    "halo, 5 traits": traits(5, 1500, 20, planted=("halo",)),
    "continuous quality": replace(PAPER, perception="continuous"),
    "Patz raters": replace(PAPER, perception="patz", planted=(*SHIFTS, "low_precision")),
    "random and reversed raters": replace(PAPER, planted=("random", "reverse")),
    "8 weakly linked teams": Design(6000, PAPER_ITEMS[:1], 64, planted_share=0.15, teams=8, across_teams=0.02),
    "realistic": REALISTIC,
    "realistic, alike": replace(REALISTIC, lean_spread=0.0),
    "realistic, scattered": replace(REALISTIC, lean_spread=0.4),
    "realistic, 20% second reads": replace(REALISTIC, examinees=5000, second_reads=0.2),
    "realistic, 10 traits": realistic(1000, 20, 10, 4, lean_spread=0.0, planted_share=0.15),
}
