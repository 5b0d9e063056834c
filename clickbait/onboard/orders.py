"""Carries out the station's orders on the session, each exactly once."""

import logging
from typing import Callable, Dict, Optional, Set

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.onboard.journal import Change
from clickbait.onboard.memory import Checkpoints
from clickbait.onboard.pictures import to_frame
from clickbait.onboard.recent import Recalled, RecentFrames
from clickbait.onboard.recorder import Recorder
from clickbait.protocol import Handled, Order, Teach, Undo
from clickbait.records import Tag
from clickbait.session import Session

log = logging.getLogger(__name__)

_MAX_TARGET_FILE_BYTES = protocol.MAX_MESSAGE_BYTES - 2**16


class OrderDesk:
    """An order takes effect at once, and is acknowledged when the recorder has journalled that effect.

    A crash in between loses both, and the station sends the order again.
    """

    def __init__(
        self,
        session: Session,
        recent: RecentFrames,
        recorder: Recorder,
        checkpoints: Checkpoints,
        handled_ids: Set[str],
        ask_for_picture: Callable[[str], None],
    ) -> None:
        self._session = session
        self._recent = recent
        self._recorder = recorder
        self._checkpoints = checkpoints
        self._handled_ids = handled_ids
        self._ask_for_picture = ask_for_picture
        # The tags whose pictures were asked for, each with the undo that must wait its turn.
        self._awaited: Dict[str, Optional[Undo]] = {}

    @property
    def waiting(self) -> bool:
        return bool(self._awaited)

    def handle(self, order: Order, picture_was_refused: bool = False) -> Optional[Tag]:
        """Returns the tag that was learned, if any."""
        if order.id in self._handled_ids:
            self._recorder.repeat_answer(order.id)
            return None
        if isinstance(order, Undo) and order.tag_id in self._awaited:
            self._awaited[order.tag_id] = order
            return None
        learned = None
        try:
            if isinstance(order, Teach):
                learned = self._teach(order, picture_was_refused)
                if learned is None:
                    return None
            else:
                self._carry_out(order)
        except ClickbaitError as error:
            self._recorder.answer(Handled(order.id, str(error)), Change())
        except Exception as error:  # the station would send it again after every restart, and end every flight
            log.exception("An order failed.")
            self._recorder.answer(Handled(order.id, f"the aircraft failed on this order ({error!r})"), Change())
        self._handled_ids.add(order.id)
        undo = self._awaited.pop(order.id, None)
        if undo is not None:
            self.handle(undo)
        return learned

    def _teach(self, order: Teach, picture_was_refused: bool) -> Optional[Tag]:
        recalled = self._recent.recall(order.tag.frame_id)
        is_ours = recalled is not None
        if recalled is None and order.picture is not None:
            recalled = Recalled(to_frame(order.picture), order.picture, None)
        if recalled is None and picture_was_refused:
            raise ClickbaitError("neither the aircraft nor the station has that frame any more")
        if recalled is None:
            self._awaited.setdefault(order.id, None)
            self._ask_for_picture(order.id)
            return None
        target_id = self._session.apply(order.tag, recalled.frame, recalled.later)
        self._recorder.answer_tag(Handled(order.id, target_id=target_id), order.tag, recalled.content, is_ours)
        return order.tag

    def _carry_out(self, order: Order) -> None:
        session = self._session
        if isinstance(order, protocol.SetSensitivity):
            session.set_sensitivity(order.sensitivity)
            self._recorder.answer(Handled(order.id), Change(sensitivity=order.sensitivity))
            return
        if isinstance(order, protocol.SaveTarget):
            target_file = session.export([order.target_id])
            if len(target_file) > _MAX_TARGET_FILE_BYTES:
                raise ClickbaitError(f"that target is over the link's limit of {protocol.MAX_MESSAGE_BYTES >> 20} MiB")
            self._recorder.answer(Handled(order.id, target_id=order.target_id, target_file=target_file), Change())
            return
        target_id = None
        if isinstance(order, Undo):
            session.undo(order.tag_id)
        elif isinstance(order, protocol.RenameTarget):
            target_id = order.target_id
            session.rename(target_id, order.name)
        elif isinstance(order, protocol.DeleteTarget):
            target_id = order.target_id
            session.delete(target_id)
        elif isinstance(order, protocol.LoadTargets):
            target_id = next(iter(session.load(order.target_file)), None)
        # Only tags are replayed after a crash: an undo might no longer reach, and would let its tag come back.
        self._recorder.answer(Handled(order.id, target_id=target_id), Change(checkpoint=self._checkpoints.take()))
