"""The process that talks to sound inputs: `python -m macroviz.audio.capture.recorder [REQUEST]`.

Sound libraries hang on a frozen server, abort on some faults, and see new devices only when they start. In a process
of its own none of that matters: it is killed, and a new one is started. Nor can a busy window make it lose samples.

With no request it prints the inputs as JSON. With one it prints a line of JSON about the input, then float32 frames
for as long as it can. Its last line on standard error says why it stopped.
"""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NoReturn

from macroviz.audio.capture.blocks import DISCONNECTED, blocks_from
from macroviz.audio.capture.inputs import Input, all_inputs, find_input, find_output, sound_server
from macroviz.errors import AudioError

_reasons = 2  # The descriptor on which to say why it stopped.


def main() -> None:
    global _reasons
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides.
    _reasons = os.dup(2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # ALSA and JACK chatter there.
    if sys.platform != "win32":  # There a pending read blocks the loading of libraries, and a broken pipe must do.
        threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        server = sound_server()
        if len(sys.argv) > 1:
            _record(server, **json.loads(sys.argv[1]))
        _send(json.dumps([asdict(one) for one in all_inputs(server)]).encode() + b"\n")
        _stop("")
    except AudioError as error:
        _stop(str(error))
    except Exception as error:  # Each library has its own, and all mean the same to a listener.
        _stop(f"the sound system failed: {str(error) or type(error).__name__}")


def _record(server: Any, *, name: str | None, exact: bool) -> NoReturn:
    """`name` is None for system audio."""
    if server:
        # Subscribed before the input is chosen, so that no removal goes unseen.
        server.event_mask_set("source", "server")
    chosen = find_output(server) if name is None else find_input(server, name, exact=exact)
    if server and chosen.channel_map:
        threading.Thread(target=_watch, args=(server, chosen, name is None), daemon=True).start()
    blocks = blocks_from(chosen)
    first = next(blocks)
    _send(json.dumps(asdict(chosen)).encode() + b"\n")
    _send(first)
    while True:
        _send(next(blocks))


def _watch(server: Any, chosen: Input, follows_output: bool) -> None:
    """Stops as soon as the input goes or, if `follows_output`, the default output becomes another."""
    import pulsectl

    def on_event(event: Any) -> None:
        if event.facility == "source" and event.t == "remove" and event.index == chosen.index:
            _stop(DISCONNECTED)
        raise pulsectl.PulseLoopStop

    server.event_callback_set(on_event)
    with suppress(pulsectl.PulseError, pulsectl.PulseDisconnected, AudioError):
        while any(source.index == chosen.index for source in server.source_list()):
            if follows_output and find_output(server).key != chosen.key:
                _stop("the sound output changed")
            server.event_listen(timeout=2)
        _stop(DISCONNECTED)
    _stop("the sound server stopped")


def _send(data: Any) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _end_with_parent() -> None:
    os.read(0, 1)
    _stop("")


def _stop(reason: str) -> NoReturn:
    with suppress(OSError):
        os.write(_reasons, f"{reason}\n".encode(errors="replace"))
    os._exit(bool(reason))  # The libraries' clean-up can hang.


if __name__ == "__main__":
    main()
