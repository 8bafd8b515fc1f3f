import platform
from pathlib import Path

import pytest

from nbmail.util import allocator

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators are not tuned.")


def get_resident_bytes():
    return 1024 * int(Path("/proc/self/status").read_text().partition("RssAnon:")[2].split()[0])


def test_release_free_memory_fragmented_heap_reduces_resident_memory():
    buffers = [b"x" * size for size in [100_000] * 400]
    del buffers[::2]  # the remaining buffers keep the heap from shrinking
    resident_bytes = get_resident_bytes()
    allocator.release_free_memory()
    assert get_resident_bytes() < resident_bytes - 10_000_000
