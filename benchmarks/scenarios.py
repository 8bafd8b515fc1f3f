"""Recall and false positives under realistic training: few labels, noisy folders, new kinds of mail.

Each scenario trains on two thirds of at most 6,000 messages and scores the rest, pooled over several seeds.
"""

import argparse
import html
import random
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from corpus import CORPUS_HELP, Sample, load_corpus
from simulator import Ids, MessagePool, Scores, SimulatedLibrary

from nbmail.classifier.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from nbmail.classifier.labels import HAM, SPAM, UNLABELED, LabelSource
from nbmail.classifier.settings import ModelSettings
from nbmail.library.training.verdict import Verdict
from nbmail.mail.domains import get_registrable_domain
from nbmail.mail.message import Message

MESSAGE_COUNT, PADDING_LENGTH = 6000, 7000
JUNK_HAM_FRACTION, SPAM_HEAVY_RATIO = 0.02, 3

LibraryFactory = Callable[..., SimulatedLibrary]
Trials = list[tuple[SimulatedLibrary, Ids]]  # labeled libraries, each with its test messages


class Split(NamedTuple):
    """One shuffle of the corpus."""

    pool: MessagePool
    train: Ids
    test: Ids
    create_library: LibraryFactory

    def split_classes(self, ids: Ids) -> tuple[Ids, Ids]:
        return ids[~self.pool.is_spam[ids]], ids[self.pool.is_spam[ids]]

    def import_unlabeled(self) -> SimulatedLibrary:
        library = self.create_library()
        library.store(self.train, UNLABELED, LabelSource.NONE)
        return library

    def import_folders(self, inbox: list[Ids], junk: list[Ids]) -> SimulatedLibrary:
        library = self.create_library()
        library.store(np.concatenate(inbox), HAM, LabelSource.FOLDER)
        library.store(np.concatenate(junk), SPAM, LabelSource.FOLDER)
        return library


def run_review(answer_count: int, split: Split) -> Trials:
    library = split.import_unlabeled()
    library.answer_review(answer_count)
    return [(library, split.test)]


def run_random_labels(split: Split) -> Trials:
    library = split.import_unlabeled()
    library.label_manually(split.train[:100])
    return [(library, split.test)]


def run_fixed_labels(ham_count: int, spam_count: int, split: Split) -> Trials:
    library, (ham, spam) = split.import_unlabeled(), split.split_classes(split.train)
    library.label_manually(np.append(ham[:ham_count], spam[:spam_count]))
    return [(library, split.test)]


def run_noisy_folders(inbox_fraction: float, split: Split, manual_count: int = 0) -> Trials:
    """`inbox_fraction` of the spam is in the Inbox. The user has labeled `manual_count` of each class."""
    ham, spam = split.split_classes(split.train)
    inbox_spam, junk_spam = np.split(spam, [round(len(spam) * inbox_fraction)])
    junk_ham, inbox_ham = np.split(ham, [round(len(junk_spam) * JUNK_HAM_FRACTION * (inbox_fraction > 0))])
    library = split.import_folders([inbox_ham, inbox_spam], [junk_spam, junk_ham])
    library.label_manually(np.append(ham[::-1][:manual_count], spam[:manual_count]))
    return [(library, split.test)]


def run_subtle_inbox_spam(split: Split, answer_count: int = 0, corrected_fraction: float = 0) -> Trials:
    """The quarter of the spam that a textbook filter scores lowest is in the Inbox.

    The user corrects `corrected_fraction` of it unasked, and gives Review `answer_count` answers.
    """
    provider, (ham, spam) = split.create_library(ModelSettings("textbook")), split.split_classes(split.train)
    provider.label_manually(split.test)
    inbox_spam, junk = np.split(spam[provider.score_messages(spam).log_odds.argsort()], [len(spam) // 4])
    library = split.import_folders([ham, inbox_spam], [junk])
    shuffled = np.random.default_rng(0).permutation(inbox_spam)
    library.label_manually(shuffled[: round(len(shuffled) * corrected_fraction)])
    library.answer_review(answer_count)
    return [(library, split.test)]


def run_flipped_labels(split: Split) -> Trials:
    library, is_flipped = split.create_library(), np.arange(len(split.train)) % 7 == 0
    library.store(split.train, split.pool.is_spam[split.train] ^ is_flipped, LabelSource.IMPORT)
    return [(library, split.test)]


def run_corrections_only(split: Split) -> Trials:
    """After 200 labels, mail arrives in batches of 600, and the user labels only the errors."""
    ids, library, trials = np.append(split.train, split.test), split.create_library(), []
    labeled_ids, *batches = np.split(ids, range(200, len(ids), 600))
    for batch in batches:
        library.store(labeled_ids, split.pool.is_spam[labeled_ids], LabelSource.IMPORT)
        trials.append((library.copy(), batch))
        scores = library.score_messages(batch)
        labeled_ids = batch[(scores.compute_verdicts() == Verdict.SPAM) != scores.is_spam]
    return trials


def run_duplicated_ham(split: Split) -> Trials:
    """The ham labels are ten copies each of 30 messages."""
    ham, spam = split.split_classes(split.train)
    originals = [split.pool.samples[message_id].raw for message_id in ham[:30]]
    copies = split.pool.add_samples(
        Sample(False, raw + b"\ncopy%d" % n) for raw in originals for n in range(10)
    )
    return [(split.import_folders([copies], [spam[:300]]), split.test)]


def is_newsletter(message: Message) -> bool:
    return bool(message.html) and not message.headers.get(b"list-post")


def run_new_newsletters(inbox_fraction: float, split: Split) -> Trials:
    """At most `inbox_fraction` of the Inbox is newsletters. Those of all other sender domains then arrive."""
    pool, ids = split.pool, np.append(split.train, split.test)
    is_new = np.array([is_newsletter(pool.messages[message_id]) for message_id in ids]) & ~pool.is_spam[ids]
    train, test = np.split(ids[~is_new], [np.count_nonzero(~is_new) * 2 // 3])
    ham, spam = split.split_classes(train)
    ids_by_domain, known_ids = defaultdict(list), []
    for message_id in ids[is_new]:
        host = pool.messages[message_id].sender_address.rpartition("@")[2]
        ids_by_domain[get_registrable_domain(host)].append(message_id)
    for domain_ids in ids_by_domain.values():
        if len(known_ids) + len(domain_ids) <= min(len(ham) * inbox_fraction, is_new.sum() / 2):
            known_ids += domain_ids
    library = split.import_folders([ham, np.array(known_ids, np.intp)], [spam])
    return [(library, np.append(np.setdiff1d(ids[is_new], known_ids), split.split_classes(test)[1]))]


def run_padded_spam(split: Split) -> Trials:
    """Each test spam keeps its headers, and has visible ham text before its own."""
    (ham, spam), rng, messages = split.split_classes(split.test), random.Random(0), split.pool.messages
    fillers = [messages[message_id].text for message_id in ham]

    def add_padding(message: Message) -> Sample:
        filler = " ".join(rng.choices(fillers, k=40))[:PADDING_LENGTH]
        headers = [
            b"%s: %s\n" % pair for pair in message.headers if not pair[0].lower().startswith(b"content-")
        ]
        body = f"<p>{html.escape(filler)}</p><p>{html.escape(message.text)}</p>".encode(errors="replace")
        return Sample(True, b"".join(headers) + b"Content-Type: text/html; charset=utf-8\n\n" + body)

    padded_ids = split.pool.add_samples([add_padding(messages[message_id]) for message_id in spam])
    train_ham, train_spam = split.split_classes(split.train)
    return [(split.import_folders([train_ham], [train_spam]), np.append(ham, padded_ids))]


SCENARIOS: dict[str, Callable[[Split], Trials]] = {
    "review-50": partial(run_review, 50),
    "review-100": partial(run_review, 100),
    "random-100": run_random_labels,
    "10-ham-10-spam": partial(run_fixed_labels, 10, 10),
    "30-ham-300-spam": partial(run_fixed_labels, 30, 300),
    "3000-ham-20-spam": partial(run_fixed_labels, 3000, 20),
    "duplicated-ham": run_duplicated_ham,
    "clean-folders": partial(run_noisy_folders, 0),
    "inbox-spam-10": partial(run_noisy_folders, 0.1),
    "inbox-spam-40": partial(run_noisy_folders, 0.4),
    "no-junk-folder": partial(run_noisy_folders, 1, manual_count=50),
    "subtle-inbox-spam": partial(run_subtle_inbox_spam, answer_count=30),
    "half-corrected": partial(run_subtle_inbox_spam, corrected_fraction=0.5),
    "all-corrected": partial(run_subtle_inbox_spam, corrected_fraction=1),
    "flipped-labels": run_flipped_labels,
    "corrections-only": run_corrections_only,
    "few-newsletters": partial(run_new_newsletters, 0.035),
    "first-newsletters": partial(run_new_newsletters, 0),
    "visible-padding": run_padded_spam,
}


def create_split(
    pool: MessagePool, seed: int, hyperparameters: Hyperparameters, is_spam_heavy: bool
) -> Split:
    """Shuffle the corpus with `seed`. If `is_spam_heavy`, move training ham to the test messages."""

    def create_library(settings: ModelSettings | None = None) -> SimulatedLibrary:
        return SimulatedLibrary(pool, hyperparameters, settings or ModelSettings())

    size = pool.corpus_size if is_spam_heavy else min(pool.corpus_size, MESSAGE_COUNT)
    ids = np.array(random.Random(seed).sample(range(pool.corpus_size), size))
    train, test = np.split(ids, [size * 2 // 3])
    if is_spam_heavy:
        is_spam = pool.is_spam[train]
        ham_fraction = is_spam.sum() / SPAM_HEAVY_RATIO / (~is_spam).sum()
        is_training = is_spam | (np.random.default_rng(seed).random(len(train)) < ham_fraction)
        train, test = train[is_training], np.append(test, train[~is_training])[:MESSAGE_COUNT]
    return Split(pool, train, test, create_library)


def score_trials(trials: Trials, hyperparameters: Hyperparameters) -> Scores:
    """Fit each library of `trials` with `hyperparameters`, and return the scores of all test messages."""
    parts = [library.copy(hyperparameters).score_messages(ids) for library, ids in trials]
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def measure_scenario(
    pool: MessagePool,
    name: str,
    seed_count: int,
    hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
    is_spam_heavy: bool = False,
) -> str:
    """Return "recall / false positives / false negatives" of the scenario `name`, in percent."""
    splits = (create_split(pool, seed, hyperparameters, is_spam_heavy) for seed in range(seed_count))
    scores = score_trials([trial for split in splits for trial in SCENARIOS[name](split)], hyperparameters)
    verdicts = scores.compute_verdicts()
    spam, ham = verdicts[scores.is_spam], verdicts[~scores.is_spam]
    recall, false_negatives = (100 * np.mean(spam == verdict) for verdict in (Verdict.SPAM, Verdict.HAM))
    false_positives = 100 * np.count_nonzero(ham == Verdict.SPAM) / max(len(ham), 1)
    return f"{recall:4.1f} / {false_positives:4.2f} / {false_negatives:4.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=load_corpus, help=CORPUS_HELP)
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS, help="default: all")
    parser.add_argument("--shuffles", type=int, default=3)
    parser.add_argument(
        "--spam-heavy", action="store_true", help=f"train on {SPAM_HEAVY_RATIO} spam to 1 ham"
    )
    args = parser.parse_args()
    pool = MessagePool(args.corpus)
    print(f"{'':22}recall / false positives / false negatives, %")
    for name in args.scenarios or SCENARIOS:
        result = measure_scenario(pool, name, args.shuffles, is_spam_heavy=args.spam_heavy)
        print(f"{name:22}{result}", flush=True)


if __name__ == "__main__":
    main()
