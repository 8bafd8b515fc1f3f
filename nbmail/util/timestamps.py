"""Formatting of Unix times for commands, JSON and CSV."""

lazy from datetime import datetime, timedelta


def format_iso_time(seconds: int | None) -> str | None:
    """Return the Unix time `seconds` as ISO 8601 in UTC, or None if it is None."""
    if seconds is None:
        return None
    # On Windows, `gmtime` and `fromtimestamp` reject times before 1970.
    return f"{(datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat()}Z"
