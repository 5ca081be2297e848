"""Write calibration_round.csv and engines.csv. Run: python sample_data/make_classical_samples.py"""

from pathlib import Path

import numpy as np
import pandas as pd

from hrm_engine.simulate import Design, even_item, simulate, standard_effect


def calibration_round() -> pd.DataFrame:
    """Sixteen trainees score ten papers with a key. V3 is borderline, and V9 misleads most of the room.

    The four with a planted effect take a second set, by when two of them have lost it.
    """
    planted = {"R3": "lenient", "R8": "severe", "R12": "central_tendency", "R14": "low_precision"}

    def attempt(number: int, affected: list[str]) -> pd.DataFrame:
        effects = {("essay", rater): standard_effect(planted[rater], 5, 1.5) for rater in affected}
        design = Design(1, (even_item("essay", 5, d=5.5),), 16, effects=effects, variation=0.5, validity_papers=10)
        table = simulate(design, seed=number).ratings.query("read == 'validity'").astype({"true_score": int})
        return table.assign(attempt=number)

    first, second = attempt(1, list(planted)), attempt(2, ["R12", "R14"])
    luck = np.random.default_rng(1).random(len(first))
    first.loc[(first["examinee"] == "V3") & (luck < 0.5), "score"] = 4
    first.loc[(first["examinee"] == "V9") & (luck < 0.75), "score"] = 3
    second = second[second["rater"].isin(list(planted))]
    table = pd.concat([first, second.assign(examinee=second["examinee"].str.replace("V", "W"))])
    return table.assign(team=[f"Table {(int(rater[1:]) + 3) // 4}" for rater in table["rater"]])


def engines() -> pd.DataFrame:
    """Five days of hand scoring with second reads, validity papers, backreads and codes, and three engines.

    Engine A is sound, Engine B marks English learners down, and the language model is generous and avoids the ends.
    """
    rng = np.random.default_rng(3)
    effects = {("essay", "R4"): standard_effect("lenient", 5, 1.5), ("essay", "R9"): standard_effect("severe", 5, 1.5)}
    item = even_item("essay", 5, d=4.6)
    design = Design(1500, (item,), 12, workload_spread=0.2, second_reads=0.4, effects=effects, validity_papers=25)
    simulation = simulate(design, seed=3)
    people, truth = simulation.ratings, simulation.responses.set_index("examinee")["true_score"]
    people["read"] = people["read"].fillna(people.duplicated("examinee").map({False: "first", True: "second"}))
    people = people.assign(rater_type="human", team=[f"Team {'ABC'[int(rater[1:]) % 3]}" for rater in people["rater"]])

    learner = pd.Series(rng.random(len(truth)) < 0.2, truth.index)
    noise = rng.normal(size=(3, len(truth)))
    scores = {
        "Engine A": truth + 0.35 * noise[0],
        "Engine B": truth + 0.45 * noise[1] + 0.07 - 0.4 * learner,
        "Language model": 3.4 + 0.6 * (truth - 3) + 0.5 * noise[2],
    }
    tables = [
        score.clip(1, 5).round(2).reset_index(name="score").assign(rater=name, rater_type="engine")
        for name, score in scores.items()
    ]
    backread = truth.sample(150, random_state=3).reset_index(name="score")
    blank = pd.DataFrame({"examinee": (np.arange(40) + len(truth) + 1).astype(str), "score": rng.choice([*"BBT"], 40)})
    blank[["rater", "team"]] = people[["rater", "team"]].sample(40, random_state=3).to_numpy()
    tables += [backread.assign(rater="Leader", read="backread", rater_type="human")]
    tables += [blank.assign(read="first", rater_type="human")]

    table = pd.concat([people.astype({"score": object}), *tables], ignore_index=True)
    day = table["examinee"].str.removeprefix("V").astype(int).sub(1) // 5 % 5
    return table.assign(
        item="essay",
        true_score=table["true_score"].astype("Int64"),
        group=table["examinee"].map(learner.map({True: "English learners", False: "Other examinees"})),
        time=pd.Timestamp("2026-03-02") + pd.to_timedelta(day, "D"),
    )


if __name__ == "__main__":
    for make in (calibration_round, engines):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
