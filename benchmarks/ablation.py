"""Disable each mechanism of the classifier in turn, and measure the scenario that it exists for."""

import argparse
from functools import cache, partial
from math import inf

from corpus import CORPUS_HELP, load_corpus
from scenarios import measure_scenario
from simulator import MessagePool

from nbmail.classifier.hyperparameters import Hyperparameters

# By mechanism: a scenario, and the hyperparameters that disable the mechanism.
ABLATIONS = {
    "self-training": ("random-100", Hyperparameters(max_unlabeled_count=0)),
    "exclusion": (
        "inbox-spam-40",
        Hyperparameters(ham_exclusion_threshold=inf, spam_exclusion_threshold=inf),
    ),
    "boosting": ("inbox-spam-40", Hyperparameters(max_boost=0)),
    "prior odds: noise": ("inbox-spam-40", Hyperparameters(noise_penalty=0)),
    "prior odds: scarce ham": ("30-ham-300-spam", Hyperparameters(scarcity_penalty=0)),
    "prior odds: first labels": ("10-ham-10-spam", Hyperparameters(scarce_ham_count=0)),
    "answer propagation": ("subtle-inbox-spam", Hyperparameters(unanswered_vote_weight=1e12)),
    "duplicate limit": ("duplicated-ham", Hyperparameters(max_duplicate_ratio=inf)),
    "abstention: new kinds": ("first-newsletters", Hyperparameters(min_unconfounded_log_odds=-inf)),
    "abstention: padding": ("visible-padding", Hyperparameters(padding_threshold=inf)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=load_corpus, help=CORPUS_HELP)
    parser.add_argument("--shuffles", type=int, default=3)
    args = parser.parse_args()
    measure = cache(partial(measure_scenario, MessagePool(args.corpus)))
    print("recall / false positives / false negatives, %")
    print(f"{'mechanism':26}{'scenario':22}{'with':22}without")
    for mechanism, (scenario, hyperparameters) in ABLATIONS.items():
        baseline, ablated = (
            measure(scenario, args.shuffles),
            measure(scenario, args.shuffles, hyperparameters),
        )
        print(f"{mechanism:26}{scenario:22}{baseline:22}{ablated}", flush=True)


if __name__ == "__main__":
    main()
