"""Evidence: the strongest tokens of a message, merged into items that a user can recognize in it."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

from nbmail.classifier.explanation.segmentation import MAX_WORD_LENGTH, WordFinder
from nbmail.classifier.explanation.token_filters import (
    get_description_templates,
    get_value_template,
    is_displayable_token,
)
from nbmail.features.encoders import Spans
from nbmail.features.fields import GAUSSIAN_FIELDS, Field, FieldGroup
from nbmail.features.normalization import is_unspaced_script, normalize_text
from nbmail.i18n import TranslatableText
from nbmail.mail.message import Message

_AUTHENTICATION_FIELDS = (Field.SPF, Field.DKIM, Field.DMARC)
_HIDDEN_FIELDS = {
    *(Field.SIZE, Field.RECIPIENTS, Field.ROUTE, Field.HEADERS, Field.SIGNER, Field.SENDING_SERVER),
    *_AUTHENTICATION_FIELDS,
}
_NAME_MISMATCH_TEMPLATE = get_value_template(Field.DISPLAY_NAME, "differs")
_SENDER_WORD_TEMPLATES = get_description_templates(Field.SENDER, "from")
_FIELDS_BY_KEY = {field.key: field for field in Field}
MIN_CONTRIBUTION = 0.005  # less would be displayed as zero
_MAX_JOINED_SPANS = 20


@dataclass(frozen=True)
class Evidence:
    """One item of an explanation: a word, phrase or header value with its contribution to the score."""

    token_ids: tuple[int, ...]  # muting the item mutes these
    field_key: str  # `Field.key`
    text: str
    description: TranslatableText
    contribution: float  # log odds, including all that was attributed to it
    ham_count: int
    spam_count: int
    spans: Spans  # offsets into the subject if that is the field, else into the text

    @property
    def group(self) -> FieldGroup:
        return _FIELDS_BY_KEY[self.field_key].group

    @property
    def is_numeric(self) -> bool:
        """Whether the field is Gaussian, so that the counts of this exact value are irrelevant."""
        return _FIELDS_BY_KEY[self.field_key] in GAUSSIAN_FIELDS

    @property
    def is_visible_in_message(self) -> bool:
        """Whether it is visible without the full headers or counting. A failed check shows as a warning."""
        return self.is_authentication_failure or _FIELDS_BY_KEY[self.field_key] not in _HIDDEN_FIELDS

    @property
    def is_authentication_failure(self) -> bool:
        return _FIELDS_BY_KEY[self.field_key] in _AUTHENTICATION_FIELDS and self.text.endswith("fail")

    def with_text(self, text: str) -> Self:
        """Return a copy that is displayed as `text`."""
        return replace(self, text=text, description=self.description.with_values(word=text))

    def merge_with(self, other: Self) -> Self:
        """Return the union with `other`. The smaller counts are an upper bound on the joint counts."""
        return replace(
            self,
            token_ids=self.token_ids + other.token_ids,
            contribution=self.contribution + other.contribution,
            ham_count=min(self.ham_count, other.ham_count),
            spam_count=min(self.spam_count, other.spam_count),
            spans=tuple(sorted({*self.spans, *other.spans})),
        )


def merge_evidence(items: list[Evidence], message: Message) -> list[Evidence]:
    """Merge the single-token `items` of `message` into displayable words and names, strongest first."""
    body = _join_bigrams([item for item in items if item.field_key == Field.BODY.key], message.text)
    subject = _join_bigrams([item for item in items if item.field_key == Field.SUBJECT.key], message.subject)
    others = [item for item in items if item.group is not FieldGroup.WORDING]
    others = _merge_name_parts(_join_name_bigrams(others, message.display_name))
    items = [
        item
        for item in (*filter(_is_displayable, body + subject), *others)
        if abs(item.contribution) >= MIN_CONTRIBUTION and not _is_misleading(item, message.display_name)
    ]
    return sorted(items, key=lambda item: (not item.is_visible_in_message, -round(abs(item.contribution), 7)))


def _is_displayable(item: Evidence) -> bool:
    return is_displayable_token(item.field_key, item.text, item.description)


def _is_misleading(item: Evidence, display_name: str) -> bool:
    """Return whether `item` says something about the sender that `display_name` does not support."""
    if item.description.template in _SENDER_WORD_TEMPLATES:  # a part of the address, such as "info"
        return item.text not in display_name.lower()
    if item.description.template == _NAME_MISMATCH_TEMPLATE:  # the address may be the name's romanization
        return not all(map(str.isascii, filter(str.isalpha, normalize_text(display_name))))
    return False


def _merge_name_parts(items: list[Evidence]) -> list[Evidence]:
    """Merge the substrings and superstrings of a name into it. Those with equal counts are muted with it."""
    names: list[Evidence] = []
    for item in sorted(items, key=lambda item: (not _is_displayable(item), -len(item.text), item.token_ids)):
        for index, name in enumerate(names):
            is_related = item.text in name.text or name.text in item.text
            if is_related and name.field_key == item.field_key and name.contribution * item.contribution > 0:
                if (name.ham_count, name.spam_count) == (item.ham_count, item.spam_count):
                    names[index] = name.merge_with(item)
                else:
                    names[index] = replace(name, contribution=name.contribution + item.contribution)
                break
        else:
            if _is_displayable(item):
                names.append(item)
    return names


def _join_name_bigrams(items: list[Evidence], name: str) -> list[Evidence]:
    """Join the character bigrams of the display `name` that have the sign of the first of them in `items`."""
    parts = [item for item in items if item.description.template in _SENDER_WORD_TEMPLATES]
    parts = [item for item in parts if is_unspaced_script(item.text[0]) and item.text in name]
    parts = [item for item in parts if item.contribution * parts[0].contribution > 0]
    if not parts:
        return items
    starts = [name.index(item.text) for item in parts]
    joined = reduce(Evidence.merge_with, parts).with_text(name[min(starts) : max(starts) + 2].lower())
    return [joined, *(item for item in items if item not in parts)]


def _join_bigrams(items: list[Evidence], text: str) -> list[Evidence]:
    """Return `items` with the character bigrams of unspaced scripts joined into the words of `text`.

    A bigram that straddles two words adds its contribution to either, if listed, but is not muted with it.
    """
    bigrams, others = list[Evidence](), list[Evidence]()
    for item in items:
        (bigrams if item.spans and is_unspaced_script(item.text[0]) else others).append(item)
    if not bigrams:
        return items
    finder = WordFinder(text[: max(item.spans[-1][1] for item in bigrams) + MAX_WORD_LENGTH])
    words, straddling_bigrams = dict[str, Evidence](), list[Evidence]()
    for bigram in bigrams:
        spans = tuple(
            span
            for start, end in bigram.spans[:_MAX_JOINED_SPANS]
            if (span := finder.find_word(start)) and end <= span[1]
        )
        if spans:
            word = text[slice(*spans[0])]
            item = replace(bigram.with_text(word), spans=spans)
            words[word] = words[word].merge_with(item) if word in words else item
        else:
            straddling_bigrams.append(bigram)
    for bigram in straddling_bigrams:
        start, end = bigram.spans[0]
        for span in filter(None, map(finder.find_word, (start, end - 1))):
            neighbor = words.get(text[slice(*span)])
            if neighbor and neighbor.contribution * bigram.contribution > 0:
                words[neighbor.text] = replace(
                    neighbor, contribution=neighbor.contribution + bigram.contribution
                )
                break
        else:
            if end - start > len(bigram.text):  # obfuscated by a separator, which no segmenter would cross
                others.append(bigram)
    # Bigrams of opposite signs can sum to a contribution that the word's counts contradict.
    return others + [
        item for item in words.values() if item.contribution * (item.spam_count - item.ham_count) >= 0
    ]
