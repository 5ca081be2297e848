"""Every tuned constant of the flags that is not a setting, with what it rests on. docs/flags.md gives the rules.

"Real" means the trials on real ratings of docs/accuracy.md, and a name in quotes is a scenario of its benchmark.
"""

# The typical rater. "a third lenient" and "4 raters" need the cluster; real pools need its widening.
BANDWIDTH = 0.15  # of the cluster search, in classes: about the scatter of simulated sound raters' criteria
LOG_D_BANDWIDTH = 0.45  # the same for log d
CLUSTER_RADIUS = (1.6, 3.0)  # in bandwidths: the first, plus the second divided by the number of raters
CORE_REACH = 1.0  # the median squared distance from the mode, in bandwidths, of a pool with one standard
HALF_WEIGHT_AT = 20  # shared ratings at which a rater counts half as much as a very busy one
LEAST_VALIDITY = 30  # ratings of validity papers from which the comparison is with the truth; a convention
SOUND_SEVERITY_SD = 0.08  # in classes, as simulated: another few raters would have set another standard ("4 raters")

# What an item can show.
RARE_SCORE = 0.02  # a score given less often is no end of the scale and cannot be skipped; real ends often are
END_ZONE = 0.1  # an end is also looked at with the scores next to it, up to this share: 60 reads then expect 6
ONE_SCORE = (0.95, 0.8)  # this share on one score says too little about d: of two scores, and of more
LEAST_FOR_D = 20  # shared ratings in the whole pool; with fewer, every d is only the prior

# Patterns in one item's criteria.
LOPSIDED = 0.25  # an end pushed out by under this share of the other's is not central tendency ("15% second reads")
TWO_POINT_WIDENING = 1.1  # a lone criterion has no neighbours to average out its scatter; halves false alarms there
NARROWED = 0.6  # a skipped score's band is at most this share of the typical rater's; a definition, not tuned
BORDERLINE = 1.25  # an effect within this multiple of its least size does not keep a busy rater undecided for ever

# One score throughout: a likelihood ratio soon swamps both.
ONE_SCORE_CHANCE = 0.02  # that a rater gives one score whatever the response
CONCENTRATION = 20  # of the beta distribution by which sound raters' use of a score varies

# People. Sizes are in standard deviations of the item's scores, or are log ratios.
BORROWED = 10  # responses' worth of the pool's scatter in each rater's own; real halves then agree as promised
OUTLIER_SD = 0.5  # how far the few unusual raters lie from the rest: the size of an effect planted in real ratings
NOT_A_LEAN = 2  # any other effect is this many times a lean that matters as much, as those planted in real ratings are
GUESSING = 1.25  # the lean that guessing can bring, per point of disagreement ("random and reversed raters")
STANDS_OUT = 0.025  # the share of an ordinary pool that lies further out on one side than a rater who stands out
BOTH_ENDS = 2.0  # standard errors by which each end must have moved, for a pattern in both; real halves recur
ALWAYS_MATTERS = 2  # from this multiple of `act_size`, an effect stands out from any pool: half an SD of lean
SCATTERED = (5, 0.5)  # a pool of this many people has no common standard if over this share of them are flagged
LONGEST_LIST = (2, 0.3)  # people, or this share of them: no more than that can be said to stand out
# On the probit scale, "undecided" is a band about 0.84 wide. With r times the evidence the verdict moves by a normal
# step of variance r - 1, which at r = 3 leaves the band about three times in four, wherever in it the rater stands.
EVIDENCE_NEEDED = 3
