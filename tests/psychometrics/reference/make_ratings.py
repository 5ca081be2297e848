"""Simulates the ratings behind misfit.tam.json. Run it, then run_tam.R, only to replace both."""

from pathlib import Path

from hrm_engine.simulate import Design, even_item, simulate

DESIGN = Design(
    examinees=400,
    items=(even_item("item1", 4, 2.0, 0, d=3.2), even_item("item2", 4, 2.4, -0.3, d=3.2)),
    raters=8,
    traits=True,
    workload_spread=0.4,
    planted_share=0.5,
    planted=("lenient", "severe", "central_tendency", "low_precision"),
)

if __name__ == "__main__":
    simulate(DESIGN, seed=2011).ratings.to_csv(Path(__file__).with_name("misfit.csv"), index=False)
