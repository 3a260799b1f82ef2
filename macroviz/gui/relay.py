"""Sending what is being heard over OSC."""

from macroviz.features.grid import HOP_S
from macroviz.outputs.osc import OscSender
from macroviz.session.base import Session
from macroviz.session.history import STALE_S
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings


class Relay:
    """Each reading goes out once, when it is heard: not when it is analysed, nor when it is looked back at."""

    def __init__(self, sender: OscSender) -> None:
        self.sender = sender
        self._sent_s = float("-inf")
        self._was_lost = False

    def follow(self, session: Session) -> None:
        history, now_s = session.history_now(), session.now_s
        lost = session.is_live and bool(session.trouble)
        if lost and not self._was_lost:
            self.sender.send(Readings.empty(history.legend, [Event("status", now_s, status="lost")]))
        self._was_lost = lost
        if not session.playing or lost:
            return
        # After a seek, what was skipped is not sent.
        after_s = self._sent_s if -HOP_S < now_s - self._sent_s < 2 * STALE_S else now_s - HOP_S
        if len(heard := history.between(after_s, now_s)):
            self._sent_s = float(heard["time"][-1])
            self.sender.send(history.between(after_s, self._sent_s))
