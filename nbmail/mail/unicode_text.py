"""Handling of zero-width characters: invisible fillers and stacked combining marks."""

import re
import unicodedata
from functools import cache
from itertools import groupby

# Unicode's default-ignorable code points, and the blank Braille pattern.
INVISIBLE_CHARACTER_RANGES = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_MAX_COMBINING_MARK_COUNT = 8  # per base character; Tibetan and Hebrew need the most
_LONG_WHITESPACE_LENGTH = 100
_ASCII_BYTES = bytes(range(128))
_ASCII_BLANK_BYTES = bytes(range(33))
_LONG_TEXT_LENGTH = 20_000
# Any character except the most common Western and Chinese letters and punctuation.
_POSSIBLY_ZERO_WIDTH = "[^\0-\xac\xae-\u02ff\u2010-\u2027\u20ac\u2122\u3000-\u3029\u4e00-\u9fff\uff01-\uff5e]"
_INVISIBLE_CHARACTER = f"[{INVISIBLE_CHARACTER_RANGES}]"
# Marks are not word characters, except for two half-width ones.
_POSSIBLE_MARK = r"(?:[^\w\0-\xff]|[\uff9e\uff9f\xad])"
# The leading character set lets `re` skip Latin-1 text without testing `_POSSIBLE_MARK` at each offset.
_LONG_MARK_RUN = rf"[^\0-\xac\xae-\xff](?<={_POSSIBLE_MARK}){_POSSIBLE_MARK}{{{_MAX_COMBINING_MARK_COUNT},}}+"


def sanitize_text(text: str) -> str:
    """Return `text` with stacked combining marks truncated and long blank or invisible runs collapsed."""
    if len(text) >= _LONG_TEXT_LENGTH and _has_long_whitespace(text):
        text = re.sub(rf"\s{{{_LONG_WHITESPACE_LENGTH},}}", _collapse_whitespace, text)
    if text.isascii():
        return text
    # Deleting the ASCII characters is several times faster than searching past them.
    non_ascii = text.encode(errors="ignore").translate(None, _ASCII_BYTES).decode()
    if not re.search(_POSSIBLY_ZERO_WIDTH, non_ascii):
        return text
    if re.search(_INVISIBLE_CHARACTER, non_ascii):
        blank_run = rf"[\s{INVISIBLE_CHARACTER_RANGES}]{{{_MAX_COMBINING_MARK_COUNT + 1},}}"
        text = re.sub(blank_run, _collapse_whitespace, text)
    return limit_combining_marks(text)


def limit_combining_marks(text: str) -> str:
    """Return `text` with each run of combining marks truncated to `_MAX_COMBINING_MARK_COUNT`."""
    return re.sub(_LONG_MARK_RUN, _truncate_mark_run, text)


def get_visible_prefix(text: str, length: int) -> str:
    """Return the first `length` characters of `text`. Blank or invisible padding does not count."""
    if len(text) <= length:
        return text
    if len(text[:length].encode("ascii", "ignore").translate(None, _ASCII_BLANK_BYTES)) > length // 2:
        return text[:length]
    match = _compile_prefix_pattern(length).match(text)
    return match[0] if match else text


@cache
def _compile_prefix_pattern(length: int) -> re.Pattern[str]:
    return re.compile(
        rf"(?s)(?:(?:[\s{INVISIBLE_CHARACTER_RANGES}]{{2,}}+|[{INVISIBLE_CHARACTER_RANGES}])?+.){{0,{length}}}+"
    )


def _has_long_whitespace(text: str) -> bool:
    """Sample `text` at an interval that detects any whitespace run of 1,000 characters."""
    return any(text[start : start + _LONG_WHITESPACE_LENGTH].isspace() for start in range(0, len(text), 500))


def _collapse_whitespace(run: re.Match[str]) -> str:
    whitespace = re.sub(_INVISIBLE_CHARACTER, "", run[0])
    if whitespace == run[0] and len(whitespace) < _LONG_WHITESPACE_LENGTH:
        return whitespace
    return "\n" * min(whitespace.count("\n"), 2) or " " * bool(whitespace)


def _truncate_mark_run(run: re.Match[str]) -> str:
    groups = groupby(
        run[0], lambda character: unicodedata.category(character) in ("Mn", "Mc", "Me", "Lm", "Cf")
    )
    return "".join(
        "".join(characters)[: _MAX_COMBINING_MARK_COUNT if is_mark else None]
        for is_mark, characters in groups
    )
