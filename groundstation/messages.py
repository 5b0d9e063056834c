"""Stored orders as the link carries them."""

from clickbait import protocol
from groundstation.errors import NotFoundError
from groundstation.records import Order
from groundstation.station import Station


async def message_of(station: Station, order: Order, with_picture: bool = False) -> protocol.Order:
    target_id = order.target_id or ""
    match order.type:
        case "tag":
            return protocol.Teach(order.id, order.tag, await _picture(station, order) if with_picture else None)
        case "undo":
            return protocol.Undo(order.id, order.tag_id or "")
        case "insist":
            return protocol.Insist(order.id, order.tag_id or "")
        case "answer":
            return protocol.Answer(order.id, order.question_id or "", order.is_target)
        case "restore":
            return protocol.Restore(order.id, target_id, order.change or 0)
        case "sensitivity":
            return protocol.SetSensitivity(order.id, order.sensitivity or 0.0)
        case "rename":
            return protocol.RenameTarget(order.id, target_id, order.name or "")
        case "delete":
            return protocol.DeleteTarget(order.id, target_id)
        case "save":
            return protocol.SaveTarget(order.id, target_id)
        case "load":
            try:
                return protocol.LoadTargets(order.id, await station.library.file(order.saved_id or ""))
            except NotFoundError:
                # The aircraft answers with an error, and the orders behind this one are not held up.
                return protocol.LoadTargets(order.id, b"")


async def _picture(station: Station, order: Order) -> protocol.Picture | None:
    try:
        shot = await station.archive.sharpest(order.tag.frame_id)
    except NotFoundError:
        return None
    return protocol.Picture(shot.frame.info, shot.images.jpeg)
