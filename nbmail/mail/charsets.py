"""Text decoding that tolerates wrong, missing and misspelled charset labels."""

import codecs
import re
from functools import lru_cache

lazy import chardet
lazy import webencodings

# Labels that WHATWG maps differently or not at all. "ascii" is uninformative on 8-bit text.
_LABEL_OVERRIDES = {
    "us-ascii": "",
    "ascii": "",
    "ansi_x3.4-1968": "",
    "hz-gb-2312": "hz",
    "iso-2022-kr": "iso2022_kr",
    "unicode-1-1-utf-7": "utf-7",
    "utf-16": "utf-16",
}
# Senders declare the older charset but use characters from its superset.
_SUPERSET_CODECS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "big5hkscs": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "euc_jp": "euc_jis_2004",
    "iso2022_jp": "iso2022_jp_ext",
    "iso8859-1": "cp1252",
    "ascii": "",
}
_SEVEN_BIT_CODECS = frozenset({"hz", "utf-7", "iso2022_jp_ext", "iso2022_jp_2", "iso2022_kr"})
_DOUBLE_BYTE_CODECS = frozenset({"gb18030", "cp950", "cp932", "cp949", "euc_jis_2004"})
_DETECTION_CANDIDATES = (
    *("gb18030", "big5hkscs", "cp932", "cp949", "euc_jis_2004", "koi8-r", "cp874", "iso8859-2"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ESCAPE_BYTE = 0x1B
# Western text has isolated accents or one repeated symbol; other scripts have runs of varied 8-bit bytes.
_NON_LATIN_WORD = re.compile(rb"([\x80-\xff])(?!\1)(?:[\x80-\xff]{2}|(?:[@-~][\x80-\xff]){3})")
_ASCII_BYTES = bytes(range(128))
_MAX_PERSONAL_NAME_BYTES = 15
_DETECTION_SAMPLE_BYTES = 1000


@lru_cache(maxsize=256)
def lookup_codec(label: str) -> str:
    """Return the Python codec for the charset `label`, or "" if it is unknown or uninformative."""
    label = label.strip("\"' \t;").lower().removeprefix("3d").strip('"')
    if label in _LABEL_OVERRIDES or not re.fullmatch(r"[\w .:-]{1,40}", label, re.ASCII):
        return _LABEL_OVERRIDES.get(label, "")

    web_encoding = webencodings.lookup(label)
    try:
        name = (web_encoding.codec_info if web_encoding else codecs.lookup(label)).name
    except LookupError:
        return ""
    name = _SUPERSET_CODECS.get(name, name)
    # Python also has codecs that are not charsets, such as "zlib" and "unicode-escape".
    is_charset = name.startswith(("utf-", "cp", "iso", "gb", "euc", "koi", "mac", "hz", "tis", "johab"))
    return name if is_charset else ""


def decode_text(
    data: bytes, label: str = "", hint: str = "", *, allow_detection: bool = True
) -> tuple[str, str]:
    """Decode `data`, and return the text and the codec used ("" for ASCII).

    `label` is the declared charset, and `hint` is a fallback label. If neither is plausible and
    `allow_detection` is set, the charset is detected statistically.
    """
    codec = _select_codec(data, lookup_codec(label), hint, allow_detection)
    text = data.decode(codec or "ascii", "replace")
    if codec == "cp950" and "\ufffd" in text:
        text = min(text, data.decode("big5hkscs", "replace"), key=lambda candidate: candidate.count("\ufffd"))
    elif codec == "utf-7":
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return (text.replace("\0", "") if "\0" in text else text).removeprefix("\ufeff"), codec


def _select_codec(data: bytes, declared_codec: str, hint: str, allow_detection: bool) -> str:
    if data.startswith(_UTF16_BOMS):
        return "utf-32" if data.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    if declared_codec.startswith(("utf-16", "utf-32")):
        if b"\0" in data or not (data.isascii() or _is_decodable(data, "utf-8")):
            return _infer_byte_order(data, declared_codec)
        declared_codec = ""
    if data.isascii():
        if declared_codec in _SEVEN_BIT_CODECS:
            return declared_codec
        if _ESCAPE_BYTE in data and re.search(rb"\x1b\$[B@]", data):
            return "iso2022_jp_ext"
        return ""
    if _is_utf8(data, declared_codec):
        return "utf-8"
    for codec in (declared_codec, lookup_codec(hint), "utf-8"):
        if codec and not codec.startswith(("utf-16", "utf-32")) and _is_plausible_codec(data, codec):
            return codec
    return _detect_codec(data) if allow_detection else declared_codec or "cp1252"


def _infer_byte_order(data: bytes, codec: str) -> str:
    if codec != "utf-16":
        return codec
    return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"


def _is_decodable(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeError:
        return False
    return True


def _is_utf8(data: bytes, declared_codec: str) -> bool:
    """Return whether `data` is UTF-8. Only short double-byte text is often valid UTF-8 by coincidence."""
    if not _is_decodable(data, "utf-8"):
        return False
    if declared_codec in _DOUBLE_BYTE_CODECS and _is_decodable(data, declared_codec):
        return re.search(rb"[\xe0-\xf4]|[A-Za-z]\xc3|\xc3.[a-z]|[\x80-\xff]{10}", data) is not None
    return True


def _is_plausible_codec(data: bytes, codec: str) -> bool:
    """Return whether `data` is plausibly encoded with `codec`.

    Mail clients declare their default charset for any text, and some pairs of charsets decode each other's
    bytes without errors.
    """
    if codec in _SEVEN_BIT_CODECS:
        return _ESCAPE_BYTE in data
    if codec == "cp1252":
        return not _NON_LATIN_WORD.search(data)
    if codec in ("koi8-r", "cp1251"):
        # Decoding one of these as the other inverts the letter case.
        return not re.search("[а-я][А-Я]{3}", data.decode(codec, "replace"))
    # These decode each other's bytes, but common simplified Chinese stays within GB2312. A name may not.
    if codec in ("gb18030", "cp950") and len(data.translate(None, _ASCII_BYTES)) > _MAX_PERSONAL_NAME_BYTES:
        is_gb2312 = _compute_error_rate(data, "gb2312") < (0.2 if codec == "gb18030" else 0.08)
        if is_gb2312 != (codec == "gb18030"):
            return False
    if codec == "utf-8":
        # A list footer may add invalid bytes. An accented letter in a word or a curly quote indicates UTF-8.
        has_utf8_sign = b"\xe2\x80" in data or re.search(rb"\xc3(?<=[a-z]\xc3)[\x80-\xbf]", data)
        return _compute_error_rate(data, codec) <= (0.5 if has_utf8_sign else 0.2)
    return _compute_error_rate(data, codec) <= 0.05


def _compute_error_rate(data: bytes, codec: str) -> float:
    """Return the decoding errors of `codec` per 8-bit byte of `data`."""
    text = data.decode(codec, "replace")
    is_truncated = codec in _DOUBLE_BYTE_CODECS and text.rstrip().endswith("\ufffd")
    return (text.count("\ufffd") - is_truncated) / len(data.translate(None, _ASCII_BYTES))


def _detect_codec(data: bytes) -> str:
    # A few isolated symbols, such as a pound sign or a curly quote, are too little input for detection.
    distinct_count = len(set(data.translate(None, _ASCII_BYTES)))
    if distinct_count < 4 and not re.search(rb"([\xa1-\xff])(?!\1)[\xa1-\xff]", data):
        return "cp1252"

    # Drop ASCII lines: markup and English would dominate the statistics.
    lines = (line for line in re.split(rb"[<>\n]", data) if not line.isascii())
    sample = b"\n".join(lines)[:_DETECTION_SAMPLE_BYTES]
    encoding = chardet.detect(sample, include_encodings=_DETECTION_CANDIDATES, compat_names=False)["encoding"]
    return lookup_codec(encoding or "") or "cp1252"
