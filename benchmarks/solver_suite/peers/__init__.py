"""The peers, whose curves are computed once and stored with their versions.

They are pymoo's NSGA-II and SMS-EMOA with populations of 20 and 100, and Optuna's default sampler.
Each has five seeds. SMS-EMOA is pymoo's default, generational form with exact contributions, for
every number of objectives. The stages are, in order:

1. All four pymoo configurations, to 3,000 calls, on every instance. Tables end here.
2. Optuna, to 300 calls, on training instances of at most 20 variables. Its time grows with the
   number of variables, to a minute per run at 100.
3. Two configurations, selected at 3,000, to 30,000 calls on training instances.
4. All four, to 20,000 calls, on test instances.
5. Optuna, to 300 calls, on all test instances.
6. Two configurations, selected at 20,000, to 200,000 calls on test instances.

The two selected are the leader, and the best other configuration with a population of 100, since
large populations overtake small ones late. The selection reads only the peers' curves. On test
instances, it cannot affect a deviation, or a ratio whose peer count is at most 20,000. A dropped
configuration could still be first at a higher count: `peers --complete` also runs all that these
rules omit, so that this can be checked.
"""

SEEDS = range(1, 6)
