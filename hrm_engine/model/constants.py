"""Every number in the model that was chosen and not derived, with what it rests on.

Scenarios are those of benchmarks/accuracy.py, and shapes those of benchmarks/speed.py. Guards against overflow, and
sizes that only suit the cache, stay beside the code that they serve.
"""

# ---- The pooled prior. Criteria are in classes.

TYPICAL_D = 3.5  # under the logistic link: between the means of the paper's two items, 3.8 and 3.1
CENTRE_SD = 0.35  # of the pool's centre: a slide of a whole class, which would only rename the classes, is 3 SDs
TAIL_DEGREES = 4  # the usual robust choice for a Student-t
# The habits' scales before any data: log d, all criteria together, their spread, and each alone. They are near those
# of the simulator's sound raters, and matter in small pools only.
GUESS_SCALE = (0.18, 0.1, 0.05, 0.09)
# The guesses count as this many raters, plus this share of the pool. At (2, 0) the error of log d with "15% second
# reads" is half as large again.
GUESS_WEIGHT = (6, 0.1)
LEAST_SHARP_WEIGHT = 0.7  # a very high d explains an unused score at no cost; without it log d's error grows by 9%
LEAST_CURVATURE = 0.2  # the share of its precision that a far outlier's prior keeps; at 1, theirs cover 2 points less
CASELOAD_SD = (0.02, 0.6)  # in θ: work dealt at random, and about what the weaker half gives ("weak caseloads")
GUESS_SLAB_SHARE = 0.1  # the share of raters with a caseload of their own, before any data: as in those scenarios
HIGHER_ORDERS = 10  # the tilt falls short by this many parts in n ratings; without it, 2 points less cover at 15%
# The tilt moves a rater by at most this many standard errors, and this share of a new one is taken up in a round.
# Without them one pool in 24 with "15% second reads" runs off to three times its true d.
SKEW_REACH = 0.7
DAMPING = 0.8
TILT_HOLDS = 0.1  # the rise of log d in a round; unchecked, a pool with one rating a rater can jump to a d of 50
ENGINE_WIDENING = 16  # an engine is no part of the pool: four times a human's SD leaves it nearly free

# ---- Circles. The scales are multiples of the gap in the circles' mean scores, and rest on benchmarks/intervals.py.

INWARD = 0.75  # the share of second reads inside a circle; dealing at random gives under 0.6
STRAY_READS = 3  # added to each rater's second reads, so that two who share a handful of essays are no circle
CIRCLE_SEVERITY = 0.6
CIRCLE_CASELOAD = 1.2  # the larger, since a gap that is wrongly laid to the raters is the worse error
LEAST_CIRCLE_GAP = 0.05  # in scores: a few circles can be level by chance
MOST_CIRCLES = 32  # on an item; the information costs the square of this

# ---- Intervals

# The variance of the pool's place among the classes grows by the first multiple of itself, and by the second times the
# share of ratings that nobody checks. That brings coverage from 87% to 94% with "400 examinees", and from 85-87% to
# 95% with 15% second reads.
WIDENING = (1.0, 2.0)
RIDGE = 1e-3  # the information left to a parameter that nothing determines: its standard error is then about 30
STEEPEST_A = 10  # beyond it a curve rises from 20% to 80% between two nodes of θ, so a is not measured

# ---- What is fitted together

LINKING_EXAMINEES = 10  # who took another item too; fewer say nothing about a
TRAIT_SHARE = 0.2  # of ratings given in one sitting with another, above which halo would pass for precision
MOST_JOINT_SCORES = 150  # over linked items whose raters are fitted jointly; the cost is the square ("20-items")
MOST_LINKED_CLASSES = 1000  # over linked items that share one θ, for the same reason

# ---- Stopping. Gradients are in standard errors; benchmarks/speed.py checks these against a ten times tighter fit.

GRADIENT_BOUND = 0.01  # converged: no element of the gradient is larger
SETTLED = 0.05  # the priors stop learning once that moves the gradient by less
NEAR = 0.1  # the final information is taken where the gradient is already this small
ROUNDS = 15  # at most, of learning and again of finishing

# ---- The optimiser's path. These change the time that a fit takes, and were set on the speed benchmark's shapes.

FIRST_STEPS = 3  # before the observed information can be trusted
STEPS = 25  # at most, in a round
SLOW_STEPS = 8  # a round that needs more has an outdated curvature
ROUND_GAIN = 4  # while the priors are still learning, a round need only cut the gradient by this factor
EM_STEPS = 6  # of the prior's scales, in a round
MEMORY = 12  # of L-BFGS
SINGLE_FROM = 1000  # distinct examinees, from which single precision pays
WORK_BUDGET = 3e8  # nodes × examinees × parameters² up to which the information is exact
EXACT_PARAMETERS = (60, 600)  # and the most parameters for that, while steering and at the end
WORTH_A_PROCESS = 2.0  # seconds of fitting still to do; another process takes about half of that to start
GROUP_DIRECTIONS = 4  # connected groups that move on their own; the smaller ones move as one

# ---- Further starts. On the public sets, each move is the only one to find some best optimum.

MOVES = ((0.5, 1.0), (-0.5, 1.0), (0.0, 1.5))  # of all criteria: a shift in classes, and a stretch about their middle
FEW_CHECKED = 1500  # ratings that another read or a true score checks; at 0, t's error at 15% is a third larger
BLURRED_D = 2.0  # below it no start found a better or a close optimum (0 of 25 items; 7 of 27 won above 2.5)
FAR_OFF = 0.18  # `share_apart` of class sizes and scores; raters' noise alone gives up to 0.16 in the paper's design
EMPTY = 0.02  # a class below this size is emptied, if its part of the scale has `EMPTY_RATIO` times as many scores
EMPTY_RATIO = 4
DISTINCT = 0.08  # `share_apart` from which two optima count as different; those that won lay 0.28 or more apart
WITHIN_REACH = 10.0  # log posterior that a rival may lack beyond its last gain; eventual winners lacked up to 2
