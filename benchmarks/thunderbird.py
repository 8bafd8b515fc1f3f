"""Time the add-on's host: python benchmarks/thunderbird.py CORPUS LIBRARY

A script simulates Thunderbird, so only nbmail is timed: from the announcement of one message until it is
stored and classified and, if it is spam, marked. LIBRARY is copied. Linux only.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from corpus import CORPUS_HELP, load_corpus
from memory import get_cpu_seconds
from processes import build_command, run_nbmail

from nbmail.sync.thunderbird.native_messaging import read_packet, write_packet

MESSAGE_COUNT, WARM_UP_COUNT = 500, 10
INBOX = {"id": "account1://INBOX", "accountId": "account1", "path": "/INBOX", "specialUse": ["inbox"]}
ACCOUNT = {"id": "account1", "name": "me", "type": "imap", "identities": []}


def announce_message(host: subprocess.Popen[bytes], message_id: int, raw: bytes) -> bool:
    """Return True if the message was marked. An empty second event detects that the host has finished."""
    assert host.stdin and host.stdout
    header = {"id": message_id, "headerMessageId": str(message_id), "size": len(raw), "folder": INBOX}
    responses = {"language": "en", "accounts": [ACCOUNT], "folders": [INBOX], "folder": INBOX, "query": []}
    responses |= {"header": header, "raw": raw.decode("latin-1"), "mark": None}
    write_packet(host.stdin, {"event": 1, "kind": "arrived", "tries": 0, "messages": [header]})
    write_packet(host.stdin, {"event": 2, "kind": "arrived", "tries": 0, "messages": []})
    calls = set()
    while (packet := read_packet(host.stdout)).get("handled") != 2:
        assert not packet.get("answer") and "problem" not in packet, packet
        if "call" in packet:
            calls.add(packet["name"])
            write_packet(host.stdin, {"returned": packet["call"], "value": responses[packet["name"]]})
    return "mark" in calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=load_corpus, help=CORPUS_HELP)
    parser.add_argument("library", type=Path)
    arguments = parser.parse_args()
    mail = arguments.corpus[: WARM_UP_COUNT + MESSAGE_COUNT]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_DATA_HOME=home)
        library = Path(shutil.copy(arguments.library, home))
        os.sync()
        run_nbmail(library, "thunderbird", "connect")
        host_command = build_command(library, "thunderbird", "host")
        with subprocess.Popen(host_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
            rows = []
            for message_id, sample in enumerate(mail, 1):
                raw = b"X-Arrival: %d\n" % message_id + sample.raw  # so that the library lacks it
                start, start_cpu_seconds = time.perf_counter(), get_cpu_seconds(host.pid)
                is_marked = announce_message(host, message_id, raw)
                rows.append(
                    (time.perf_counter() - start, get_cpu_seconds(host.pid) - start_cpu_seconds, is_marked)
                )
    elapsed, processor, marked = zip(*rows[WARM_UP_COUNT:], strict=True)
    print(f"{len(marked)} messages, of which {sum(marked)} were marked")
    for name, seconds in (("elapsed", elapsed), ("processor", processor)):
        median, high = (1000 * statistics.quantiles(seconds, n=20)[index] for index in (9, 18))
        print(
            f"{name:<10} median {median:.1f} ms; 95% within {high:.1f} ms; worst {1000 * max(seconds):.1f} ms"
        )


if __name__ == "__main__":
    main()
