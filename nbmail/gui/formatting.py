"""Display formatting of probabilities, labels, dates and untrusted text."""

import numpy as np
from PySide6.QtCore import QDate, QDateTime, QLocale

from nbmail.gui.theme import get_colors
from nbmail.gui.translation import tr
from nbmail.i18n import truncate_to_thousandths
lazy from nbmail.library.training.verdict import Verdict

TEXT_FIELDS = ("body", "subject")  # feature fields whose tokens appear literally in the message

_MAX_LINE_LENGTH = 400
_BIDI_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def format_percent(probability: float) -> str:
    """Format `probability` as a percentage, rounded down so that it never appears to reach a threshold."""
    if probability >= 0.999:
        return ">99.9%"
    if probability < 0.001:
        return "<0.1%"
    tenths = truncate_to_thousandths(probability)
    return f"{tenths // 10}%" if 10 <= tenths < 980 else f"{tenths / 10:.1f}%"


def format_signed(weight: float) -> str:
    """Format `weight` with two decimals and an explicit sign, but never as negative zero."""
    return f"{weight:+z.2f}".replace("-", "−")


def format_label(label: str | None) -> str:
    """Return the display name of `label`. Category names are returned unchanged."""
    return {"spam": tr("Spam"), "ham": tr("Not spam")}.get(label or "", label or "")


def format_verdict(verdict: Verdict) -> str:
    """Return the display name of `verdict`."""
    return (tr("Not spam"), tr("Unsure"), tr("Spam"))[verdict]


def get_verdict_color(verdict: Verdict) -> str:
    """Return the theme color of `verdict`."""
    return (get_colors().ham, get_colors().unsure, get_colors().spam)[verdict]


def get_weight_color(weight: float) -> str:
    """Return the spam color if `weight` is positive, else the ham color."""
    return get_colors().spam if weight > 0 else get_colors().ham


def format_short_date(timestamp: int | None) -> str:
    """Format the Unix `timestamp` as a time if it is today, else as a date."""
    if timestamp is None:
        return ""
    date_time = QDateTime.fromSecsSinceEpoch(timestamp)
    if date_time.date() == QDate.currentDate():
        return QLocale().toString(date_time.time(), QLocale.FormatType.ShortFormat)
    return format_date(timestamp)


def format_date(timestamp: int | None) -> str:
    """Format the Unix `timestamp` as a date."""
    if timestamp is None:
        return ""
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(timestamp).date(), tr("d MMM yyyy"))


def format_long_date(timestamp: int | None) -> str:
    """Format the Unix `timestamp` with weekday, date and time."""
    if timestamp is None:
        return ""
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(timestamp), tr("ddd d MMM yyyy, HH:mm"))


def to_single_line(text: str) -> str:
    """Return `text` truncated, with whitespace collapsed and bidirectional controls removed."""
    return " ".join(text[:_MAX_LINE_LENGTH].translate(_BIDI_CONTROLS).split())


def format_subject(subject: str) -> str:
    """Return `subject` as a single line, or a placeholder if it is empty."""
    return to_single_line(subject) or tr("(no subject)")


def format_message_count(count: int) -> str:
    """Return "1 message" or "`count` messages", translated."""
    return tr("1 message") if count == 1 else tr("{count:,} messages", count=count)


def format_fraction(fraction: float, digits: int = 3) -> str:
    """Format `fraction` as a percentage with `digits` significant digits, or more if it would show 100%."""
    for precision in range(digits, 10):
        text = np.format_float_positional(100 * fraction, precision, fractional=False, trim="-")
        if text != "100" or fraction >= 1:
            break
    return f"{text}%"
