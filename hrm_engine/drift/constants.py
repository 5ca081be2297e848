"""Every tuned constant of drift that is not a setting, with what it rests on.

A name in quotes is a scenario of benchmarks/drift.py. Grids and counts of rounds stand beside their code.
"""

# The prior: what is expected before any rating is seen. These are judgements, which a pool's own ratings soon
# outweigh. Together they give true probabilities in the benchmark's first table, where 0 to 33% of raters change.
CHANGERS = 0.2  # the share of raters whose leniency changes in a window; 3 of 15 in the one real window at hand
NOISE_CHANGERS = 0.05  # and whose precision does
PRIOR_RATERS = 10  # how many colleagues those two guesses are worth
PATTERN_SHARES = (0.6, 0.1, 0.2, 0.1)  # step, slide, swings, spell; with more for slides, steps get called slides
CASELOAD_ODDS = 0.25  # that the work which a rater is handed changes: "Handed weaker essays"
STEP_SIZE = 0.75  # the SD of a step, in SDs of a checked residual: about half a point
NOISE_SIZE = 0.25  # the same for the cube root of the residual variance: about a doubling
WOBBLE_GUESS = 0.15  # an ordinary day's ups and downs, in SDs of a checked residual; 0.13 in the real window
NOISE_WOBBLE_GUESS = 0.03  # the same for noise
GUESS_WEIGHT = 4  # successive differences that those two guesses are worth: "eight raters"

# Residuals. Each keeps a few ratings from deciding: "four second reads a day".
LEAST_VARIANCE = 0.03  # no rating is taken to be surer than this, in steps²
FARTHEST = 3.5  # standard deviations; a slip of the finger counts as no more
MODEL_WORTH = 50  # ratings that the model's variance is worth, beside the variance that is seen
FEWEST_FOR_NOISE = 5  # checked ratings in a period, for the cube root of their variance to be near normal
FEWEST_MISSES = 2  # expected among them, for the same reason: real items with a ceiling gave false alarms
SIZE_PRIOR = 10  # responses' worth of the whole window's class sizes in each period's: "Examinees improve"

# Who can be compared. These follow from the design, and each has a test.
SMALLEST_POOL = 3  # of two who move apart, either may have moved
ONE_PARTNER = 0.8  # the same holds for a rater with more than this share of second reads from one colleague
LEAST_OUTSIDE = 0.25  # of a team's checks: one that checks only itself cannot see that it has moved as one
HUBER = 1.5  # the usual bend of a robust mean, in standard errors

EARLY = 0.95  # a change that is less sure than this is called an early sign; a convention
