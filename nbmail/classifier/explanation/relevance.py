"""Selection of the evidence that a user would accept as a reason. It affects order, never contributions."""

import math
import re
from functools import lru_cache

from nbmail.classifier.explanation.evidence import Evidence
from nbmail.classifier.explanation.token_filters import (
    deduplicate_variants,
    get_description_templates,
    get_value_template,
    is_address_or_host,
)
from nbmail.features.fields import Field, FieldGroup
from nbmail.mail.domains import get_registrable_domain
from nbmail.mail.sender_patterns import is_provider_domain

DECISIVE_LOG_ODDS = 2.2  # odds of nine to one

_MIN_RATE_RATIO = 10  # between a word's smoothed rates in the two classes
# Support is a word's document frequency in the class that it favors. A word of the subject needs the minimum,
# and any other word this fraction of its class, up to the maximum.
_SUPPORT_FRACTION, _MIN_SUPPORT, _MAX_REQUIRED_SUPPORT = 0.05, 3, 16
_MIN_RELATIVE_RELEVANCE = 0.4  # of the most relevant word
_SUBJECT_WEIGHT = 3

# Values that are a sign of spam in themselves. Their opposites are not a sign of ham.
_SUSPICIOUS_TEMPLATES = {
    get_value_template(Field.HIDDEN_TEXT, "yes"),
    get_value_template(Field.LINK_TEXT, "differs"),
    get_value_template(Field.LINKS_TO_SENDER, "differs"),
    get_value_template(Field.REPLY_TO, "differs"),
    get_value_template(Field.DISPLAY_NAME, "another address"),
}
_SENDER_TEMPLATES = get_description_templates(Field.SENDER, "address", "domain")
_LIST_TEMPLATES = get_description_templates(Field.MAILING_LIST, "list")
# Hosts of images, fonts, schemas and click counters, which are not where a link takes its reader.
_INFRASTRUCTURE_PATTERN = re.compile(
    r"cdn|click|track|static|cloudfront|cloudinary|akamai|googleusercontent|sendgrid|list-manage|urldefense|safelinks"
    r"|^(?:fonts|schemas?|images?|img|assets)\.|\bw3\.org$"
)

# These occur in mail on any topic. They differ between the classes by chance, or by style.
_GENERIC_WORD_TEXT = """
    ability able accept access according across act action actual add addition additional address advance
    afternoon ago agree ahead allow almost alone along already alternative amount answer anymore anywhere
    apparent appear apply appreciate approach appropriate area ask assume attach attempt available avoid aware
    away back bad base basic became become begin behind believe best better beyond big bit body bold bottom
    bring brought build call care case cause certain chance change check cheers choose clear close comment
    common complete concern consider contain content continue copy correct couple course cover create curious
    current date day deal decide default definite depend describe detail determine difference different
    difficult direct done due early easy edge effect else email e-mail end enough ensure entire especially
    eventual everyday everyone everything exact example except exist expect experience explain extra face fact
    fair fall far fast feel feet felt figure fill final find fine finish first fit five follow foot form
    forward found four front full further future gave general generate give given glad good great group guess
    half hand handle happen happy hard head hear held hello help hey high hold hope hour huge idea
    immediate important include indeed indicate info information initial inside instead intend interest
    involve issue item kept knew known large last late later lead learn leave left level life light likely
    line list little live long longer low mail main major manner matter mean meant mention message middle mind
    minute miss moment month morning move multiple name nearly necessary need new next nice normal note
    nothing notice number obvious often okay old open option order original otherwise outside overall page
    part particular pass past people period person piece place plan please plus point possible potential
    practical precise prefer present previous prior problem process proper provide purpose question quick
    reach read ready real reason receive recent recipient regard regular relate remain remember remove reply
    require respect respond response rest result return right run running saw second section seen sender send
    sense sent separate set setting several share short show shown side similar simple sincerely single
    situation size slight small someone sometimes somewhere soon sorry sound specific stand start state stay
    step stop stopped straightforward subject suggest support suppose sure taken talk team term text thank
    third thought three throughout time today together told top total toward true turn type typical unable
    understand unfortunately unless useful user usual value various view wait watch week welcome whatever
    whole wish wonder unsubscribe word work world worth write writing written wrong wrote year yesterday
    monday tuesday wednesday thursday friday saturday sunday january february march april june july august
    september october november december street lane road avenue suite
    class client contact country design hundred individual international office opt
    reproduce resource thousand
    一些 一定 一直 什么 今天 以上 以下 你好 您好 关于 其他 可能 如何 应该 怎么 情况 我司 或者 时候 时间
    有关 现在 相关 知道 自己 谢谢 还是 还有 这些 这样 进行 通过 邮件 问题 需要 非常
    メール 場合 以下 下記 お願い
"""
_GENERIC_WORDS = frozenset(_GENERIC_WORD_TEXT.split())
_INFLECTION_PATTERN = re.compile(r"(?:'s|s|e?d|ing|ly|e[sr]|est)$")


def select_key_evidence(
    evidence: list[Evidence], log_odds: float, subject: str, class_counts: list[float]
) -> list[Evidence]:
    """Return the distinct items of `evidence` that are worth listing first, the most relevant first.

    If `log_odds` is decisive, items that oppose it are omitted. `class_counts` is (ham, spam).
    """
    if abs(log_odds) >= DECISIVE_LOG_ODDS:
        evidence = [item for item in evidence if item.contribution * log_odds > 0]
    facts = sorted(filter(_is_key_fact, evidence), key=lambda item: -abs(item.contribution))
    for item in [item for item in facts if item.is_authentication_failure][1:]:
        facts.remove(item)  # each means the same to a user
    relevances = [
        (_compute_word_relevance(item, subject.lower(), class_counts), item)
        for item in evidence
        if item.group is FieldGroup.WORDING
    ]
    relevances.sort(key=lambda pair: -pair[0])
    words = [item for relevance, item in relevances if relevance > _MIN_RELATIVE_RELEVANCE * relevances[0][0]]
    return facts + deduplicate_variants(words, len(words))


def is_sender_evidence(item: Evidence) -> bool:
    """Return whether `item` is the sender's address, or a domain that is not shared by unrelated senders."""
    return item.description.template in _SENDER_TEMPLATES and not is_provider_domain(item.text)


def is_list_evidence(item: Evidence) -> bool:
    """Return whether `item` is the name of a mailing list."""
    return item.description.template in _LIST_TEMPLATES


def is_link_evidence(item: Evidence) -> bool:
    """Return whether `item` is a site that a reader could be taken to."""
    return (
        item.field_key == Field.LINKS.key
        and not _INFRASTRUCTURE_PATTERN.search(item.text)
        and not is_provider_domain(get_registrable_domain(item.text))
    )


def _is_key_fact(item: Evidence) -> bool:
    """Return whether `item` names a sender, list or site, or is a sign of spam in itself."""
    if is_sender_evidence(item) or is_list_evidence(item) or is_link_evidence(item):
        return True
    is_suspicious = item.is_authentication_failure or item.description.template in _SUSPICIOUS_TEMPLATES
    return item.contribution > 0 and (is_suspicious or item.field_key == Field.ATTACHMENTS.key)


def _compute_word_relevance(item: Evidence, subject: str, class_counts: list[float]) -> float:
    """Return a weight for ordering, or 0 if `item` is not key evidence. `subject` is in lower case."""
    is_spam_word, is_in_subject = item.contribution > 0, _contains_word(subject, item.text)
    # Ham is identified by its topic, which the subject gives. Its other words are mostly incidental jargon.
    if not (is_in_subject or is_spam_word) or _is_generic_word(item.text):
        return 0
    counts = (item.ham_count, item.spam_count)
    required_support = 0 if is_in_subject else _SUPPORT_FRACTION * class_counts[is_spam_word]
    if counts[is_spam_word] < min(max(_MIN_SUPPORT, required_support), _MAX_REQUIRED_SUPPORT):
        return 0
    rates = [(count + 0.5) / (total + 1) for count, total in zip(counts, class_counts, strict=True)]
    # Smoothing alone keeps the ratio low in a small library, even for a word that only one class has.
    is_exclusive = not counts[not is_spam_word] and rates[is_spam_word] >= 1 / _MIN_RATE_RATIO
    if not is_exclusive and rates[is_spam_word] < _MIN_RATE_RATIO * rates[not is_spam_word]:
        return 0
    prominence = (1 + math.log2(len(item.spans) or 1)) * (_SUBJECT_WEIGHT if is_in_subject else 1)
    return abs(item.contribution) * prominence


def _contains_word(text: str, word: str) -> bool:
    """Return whether `word` occurs in `text` without an adjacent ASCII letter or digit."""
    return word in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", text))


@lru_cache(maxsize=8192)
def _is_generic_word(word: str) -> bool:
    """Return whether `word` indicates no topic: an address, a host, or a form of one of `_GENERIC_WORDS`."""
    stem = _INFLECTION_PATTERN.sub("", word)
    forms = (word, word.removesuffix("s"), stem, stem + "e")
    return is_address_or_host(word) or not _GENERIC_WORDS.isdisjoint(forms)
