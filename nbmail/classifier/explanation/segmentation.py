"""Word segmentation of scripts without spaces, for display only. Tokens remain character bigrams."""

import re
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import accumulate, pairwise

lazy import budoux
lazy import rjieba

type Span = tuple[int, int]

MAX_WORD_LENGTH = 12
_HAN, _HIRAGANA, _KATAKANA = "々㐀-鿿", "ぁ-ゖ", "ァ-ヺー"
# Korean separates its words. Thai, Lao, Burmese and Khmer have no segmenter, so a run is cut into phrases.
_UNSEGMENTED_PATTERN = re.compile(f"[가-힣\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{{1,{MAX_WORD_LENGTH}}}")
# Longer runs are segmented in parts.
_RUN_PATTERN = re.compile(f"[{_HAN}{_HIRAGANA}{_KATAKANA}]{{1,200}}|{_UNSEGMENTED_PATTERN.pattern}")
# Chinese advertising borrows a lone の, so one kana does not make a text Japanese.
_JAPANESE_PATTERN = re.compile(f"[{_HIRAGANA}{_KATAKANA}][{_HAN}]*+[{_HIRAGANA}{_KATAKANA}]")
# In a phrase: a katakana word, or kanji with an honorific prefix and okurigana, but no particle or auxiliary.
_JAPANESE_WORD_PATTERN = re.compile(
    f"[{_KATAKANA}]+|[おご]?[{_HAN}]+(?:(?!いた|[がをにはのでともへやかなさしすまたてだ])[{_HIRAGANA}])?"
)


class WordFinder:
    """Finds the words of `text`. Only the runs of characters that are queried are segmented."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._is_japanese = _JAPANESE_PATTERN.search(text) is not None
        self._runs = [match.span() for match in _RUN_PATTERN.finditer(text)]

    def find_word(self, offset: int) -> Span | None:
        """Return the span of the word at `offset`, or None if there is none of two or more characters."""
        if not (run_count := bisect_left(self._runs, (offset + 1,))):
            return None
        start, end = self._runs[run_count - 1]
        span = _segment_run(self._text[start:end], self._is_japanese).get(offset - start)
        return span and (start + span[0], start + span[1])


@lru_cache(maxsize=4096)
def _segment_run(run: str, is_japanese: bool) -> dict[int, Span]:
    """Return the span of each word of two or more characters in `run`, by each offset that it covers."""
    if _UNSEGMENTED_PATTERN.match(run):
        spans = [(0, len(run))]
    elif is_japanese:
        phrases = pairwise(accumulate(map(len, _load_japanese_parser().parse(run)), initial=0))
        spans = [
            match.span() for phrase in phrases for match in _JAPANESE_WORD_PATTERN.finditer(run, *phrase)
        ]
    else:
        spans = [(start, end) for _, start, end in rjieba.tokenize(run)]
    return {offset: (start, end) for start, end in spans if end - start > 1 for offset in range(start, end)}


@cache
def _load_japanese_parser() -> budoux.Parser:
    return budoux.load_default_japanese_parser()
