"""Control of the freed memory that glibc's allocator retains. Nothing happens with another C library."""

import ctypes
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


def _call_glibc(function_name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), function_name, None)):
        function(*arguments)


def use_single_arena() -> None:
    """Let all threads reuse each other's freed memory. Call before a thread is started."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def limit_heap_fragmentation() -> None:
    """Keep large arrays out of the heap, which saves up to 30 MB during a fit of a large library.

    From 4 MiB, numpy requests huge pages, so that mapping an array afresh causes few page faults.
    """
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 4 << 20)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 32 << 20)  # glibc no longer raises it from 128 KiB by itself


def release_free_memory() -> None:
    """Return the heap's free pages to the system: tens of megabytes after a fit of a large library."""
    _call_glibc("malloc_trim", 0)
