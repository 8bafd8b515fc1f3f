"""Choose the hyperparameters on all corpora but one, and report the scenarios on that one, in rotation.

The search is one pass of coordinate descent, from the middle value of each row of `CANDIDATES`. It refits the
libraries that the scenarios build with the default hyperparameters, so Review's questions stay the same.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from corpus import CORPUS_HELP, load_corpus
from scenarios import SCENARIOS, Trials, create_split, measure_scenario, score_trials
from simulator import MessagePool

from nbmail.classifier.distributions import to_log_odds, to_probability
from nbmail.classifier.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from nbmail.library.settings import Settings

FALSE_POSITIVE_COST = 200  # a false positive rate of 0.1% costs as much as 20 points of recall
NEWSLETTER_FRACTION = 0.05  # of all ham; the newsletter scenarios test no other ham
THRESHOLD_SOFTNESS = 0.5  # log odds; false positives are too rare to compare by counting
MIN_COST_REDUCTION = 0.002  # of the mean over the scenarios that a hyperparameter affects
MAX_SMALL_CORPUS_SIZE = 3000
FIRST_SEED = 100  # so that no shuffle of the search is one of the report

FEW_LABELS = ("review-50", "review-100", "random-100", "30-ham-300-spam")
NOISY_FOLDERS = ("inbox-spam-40", "flipped-labels", "no-junk-folder", "half-corrected")
ANSWERS = ("no-junk-folder", "subtle-inbox-spam", "half-corrected", "all-corrected")
NEW_KINDS = ("few-newsletters", "first-newsletters", "random-100", "corrections-only")
MANY_LABELS = ("clean-folders", "inbox-spam-40", "all-corrected", "corrections-only", "few-newsletters")
ALL = tuple(dict.fromkeys(FEW_LABELS + NOISY_FOLDERS + MANY_LABELS))

# By hyperparameter: the scenarios that it affects, and the values to try.
CANDIDATES = {
    "prior_coefficient_sum": (ALL, (5.0, 6.0, 7.0)),
    "prior_coefficient_variance": (ALL, (0.05, 0.1, 0.2)),
    "prior_half_count": (FEW_LABELS, (2.0, 5.0, 10.0)),
    "scarcity_penalty": (FEW_LABELS + MANY_LABELS, (10.0, 17.0, 30.0)),
    "unlabeled_ham_weight": (FEW_LABELS, (0.15, 0.4, 1.0)),
    "noise_penalty": (NOISY_FOLDERS, (0.0, 3.0, 8.0)),
    "base_noise_rate": (FEW_LABELS, (0.005, 0.02, 0.05)),
    "ham_exclusion_threshold": (NOISY_FOLDERS, (-1.5, -0.5, 0.5)),
    "spam_exclusion_threshold": (("inbox-spam-40", "flipped-labels"), (-3.5, -2.5, -1.5)),
    "suspect_position": (ANSWERS, (0.35, 0.5, 0.65)),
    "unanswered_vote_weight": (ANSWERS, (2.0, 4.0, 8.0)),
    "max_duplicate_ratio": (("duplicated-ham", "clean-folders"), (0.1, 0.25, 0.6)),
    "max_boost": (MANY_LABELS, (8.0, 14.0, 24.0)),
    "max_mean_boost": (("review-100", "corrections-only"), (0.6, 1.25, 2.5)),
    "boost_margin": (MANY_LABELS, (2.5, 3.5, 4.5)),
    "iteration_count": (FEW_LABELS + NOISY_FOLDERS, (2, 3, 4)),
    "max_unlabeled_count": (FEW_LABELS, (1000, 2000, 3000)),
    "unlabeled_per_label": (FEW_LABELS, (30.0, 60.0, 120.0)),
    "max_sender_message_count": (FEW_LABELS, (2, 5, 12)),
    "pseudo_ham_threshold": (FEW_LABELS, (-3.0, -2.0, -1.0)),
    "pseudo_spam_threshold": (FEW_LABELS, (3.25, 4.0, 4.75)),
    "familiar_sender_fraction": (NEW_KINDS, (0.03, 0.06, 0.12)),
    "min_unconfounded_log_odds": (NEW_KINDS, (2.0, 3.0, 4.0)),
    "min_spam_overlap": (NEW_KINDS, (0.15, 0.2, 0.3)),
}


@cache
def create_trials(pool: MessagePool, name: str) -> Trials:
    """Return two shuffles of the scenario `name`, one of them spam-heavy, or four of a small corpus."""
    is_small = pool.corpus_size <= MAX_SMALL_CORPUS_SIZE
    seeds = enumerate(
        [False] * 4 if is_small else [False, True], FIRST_SEED + 4 * list(SCENARIOS).index(name)
    )
    splits = (create_split(pool, seed, DEFAULT_HYPERPARAMETERS, is_heavy) for seed, is_heavy in seeds)
    return [trial for split in splits for trial in SCENARIOS[name](split)]


@cache
def compute_cost(pool: MessagePool, name: str, hyperparameters: Hyperparameters) -> float:
    """Return the miss rate plus the weighted false positive rate, or NaN if `pool` lacks the test ham."""
    trials = create_trials(pool, name)
    if all(pool.is_spam[ids].all() for _, ids in trials):
        return np.nan
    is_spam, log_odds, abstain_reasons = score_trials(trials, hyperparameters)
    margins = log_odds - to_log_odds(Settings().spam_threshold)
    flagged = to_probability(margins / THRESHOLD_SOFTNESS) * (abstain_reasons == 0)
    ham_weight = FALSE_POSITIVE_COST * (NEWSLETTER_FRACTION if "newsletters" in name else 1)
    return 1 - flagged[is_spam].mean() + ham_weight * flagged[~is_spam].mean()


def search_hyperparameters(pools: list[MessagePool]) -> Hyperparameters:
    """Return the hyperparameters that coordinate descent chooses on `pools`, and print each choice."""
    best = Hyperparameters(**{key: values[1] for key, (_, values) in CANDIDATES.items()})
    for key, (names, values) in CANDIDATES.items():
        candidates = [replace(best, **{key: value}) for value in values]
        costs = np.array(
            [
                np.nanmean([compute_cost(pool, name, each) for pool in pools for name in names])
                for each in candidates
            ]
        )
        if costs.min() < costs[1] - MIN_COST_REDUCTION:
            best = candidates[costs.argmin()]
        print(f"  {key:28}{getattr(best, key):<8}costs {costs.round(3)} for {values}", flush=True)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help=f"at least two, each {CORPUS_HELP}")
    parser.add_argument("--shuffles", type=int, default=3, help="of the report")
    args = parser.parse_args()
    if len(args.corpora) < 2:
        parser.error("a rotation needs at least two corpora")
    pools = {path: MessagePool(load_corpus(path)) for path in args.corpora}
    for path, held_out in pools.items():
        print(f"Chosen without {path.name}:")
        best = search_hyperparameters([pool for pool in pools.values() if pool is not held_out])
        print(f"On {path.name}: recall / false positives / false negatives, %")
        for name in ALL:
            print(f"  {name:28}{measure_scenario(held_out, name, args.shuffles, best)}", flush=True)


if __name__ == "__main__":
    main()
