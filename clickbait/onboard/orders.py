"""Carries out the station's orders on the session, each exactly once."""

import logging
from typing import Iterator, Optional, Set, Tuple

from msgspec.structs import replace

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.onboard.inbox import Delivery
from clickbait.onboard.journal import Change
from clickbait.onboard.memory import Checkpoints
from clickbait.onboard.pictures import to_frame
from clickbait.onboard.recent import Kept, RecentFrames
from clickbait.onboard.recorder import Recorder
from clickbait.protocol import Handled, Order, Teach, Undo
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
    ) -> None:
        self._session = session
        self._recent = recent
        self._recorder = recorder
        self._checkpoints = checkpoints
        self._handled_ids = handled_ids
        self._behind: Optional[Tuple[str, Iterator[Frame]]] = None

    @property
    def target_behind(self) -> Optional[str]:
        """The one whose track the last order started on an earlier frame, until `catch_up`."""
        return self._behind[0] if self._behind else None

    def catch_up(self) -> None:
        """Lead that track to the present. It comes apart from `handle`, so that the heat map need not wait for it."""
        behind, self._behind = self._behind, None
        if behind is not None:
            self._session.catch_up(*behind)

    def handle(self, delivery: Delivery) -> bool:
        """Whether it took effect just now."""
        order = delivery.order
        if order.id in self._handled_ids:
            self._recorder.repeat_answer(order.id)
            return False
        self._handled_ids.add(order.id)
        try:
            if isinstance(order, Teach):
                self._teach(order, delivery.frame)
            else:
                self._carry_out(order)
            return True
        except ClickbaitError as error:
            cause = str(error)
        except Exception as error:  # the station would send it again after every restart, and end every flight
            log.exception("An order failed.")
            cause = f"the aircraft failed on this order ({error!r})"
        self._recorder.answer(Handled(order.id, cause), Change())
        return False

    def _teach(self, order: Teach, kept: Optional[Kept]) -> None:
        if kept is not None:
            later = self._recent.since(kept)
            target_id = self._session.apply(order.tag, kept.frame(), None if later is None else ())
            if later is not None and any(each.tag_id == order.tag.id for each in self._session.targets()):
                self._behind = target_id, later
            self._recorder.answer_tag(Handled(order.id, None, target_id), order.tag, kept.content, send_picture=True)
        elif order.picture is not None:
            target_id = self._session.apply(order.tag, to_frame(order.picture), None)
            self._recorder.answer_tag(Handled(order.id, None, target_id), order.tag, order.picture, send_picture=False)
        else:
            raise ClickbaitError("neither the aircraft nor the station has that frame any more")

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
        target_id, tag_ids = None, session.tag_ids()
        if isinstance(order, Undo):
            session.undo(order.tag_id)
        elif isinstance(order, protocol.Insist):
            session.insist(order.tag_id)
        elif isinstance(order, protocol.Answer):
            target_id = session.answer(order.id, order.question_id, order.is_target)
        elif isinstance(order, protocol.Restore):
            target_id = order.target_id
            session.restore(target_id, order.change)
        elif isinstance(order, protocol.RenameTarget):
            target_id = order.target_id
            session.rename(target_id, order.name)
        elif isinstance(order, protocol.DeleteTarget):
            target_id = order.target_id
            session.delete(target_id)
        elif isinstance(order, protocol.LoadTargets):
            target_id = next(iter(session.load(order.target_file)), None)
        answer = Handled(order.id, target_id=target_id)
        if isinstance(order, (protocol.Restore, protocol.LoadTargets)):
            before, after = set(tag_ids), set(session.tag_ids())
            answer = replace(
                answer, withdrawn_tag_ids=sorted(before - after), reinstated_tag_ids=sorted(after - before)
            )
        # Only tags are replayed after a crash: an undo might no longer reach, and would let its tag come back.
        self._recorder.answer(answer, Change(checkpoint=self._checkpoints.take()))
