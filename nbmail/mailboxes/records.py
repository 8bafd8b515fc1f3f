"""The records that reading a source produces."""

from enum import IntEnum
from typing import NamedTuple

from nbmail.i18n import TranslatableText

FileKey = tuple[str, str]  # a file's directory relative to its source, and its name
ROOT_FILE_KEY: FileKey = ("", "")


class JunkStatus(IntEnum):
    """Thunderbird's junk status of a message. The values are stored in libraries."""

    NONE = 0
    USER_JUNK = 1
    USER_NOT_JUNK = 2
    FILTER_JUNK = 3  # classified as junk by a filter
    NOT_INDEXED = 4  # not yet in the index


class FileOffset(NamedTuple):
    """The location of a message on disk."""

    file_key: FileKey
    offset: int  # of the separator in a plain mbox; otherwise 0
    junk_status: JunkStatus = JunkStatus.NONE


class SourceMessage(NamedTuple):
    """A raw message read from a source, with the folders that contain it."""

    raw: bytes
    folders: tuple[str, ...]
    progress_bytes: int
    """Progress toward `MailSource.size_bytes`."""
    file_offset: FileOffset | None = None
    delivery_key: int | None = None
    """Equal for different files of one message, such as Apple Mail's partial and complete .emlx."""
    envelope_line: bytes = b""
    """The "From " line that preceded the message. It dates a message whose headers do not."""


class ImportFailure(NamedTuple):
    """A file or message that could not be imported."""

    location: str
    reason: TranslatableText

    def describe(self) -> TranslatableText:
        """Return the location and reason as user-facing text."""
        return TranslatableText("{location}: {reason}", location=self.location, reason=self.reason)


class SourceFolder(NamedTuple):
    """A mail folder found in a source."""

    name: str
    default_label: str | None  # "spam", "ham", or a category that the user selected earlier
    message_count: int | None  # None if the mailbox is too large to count
