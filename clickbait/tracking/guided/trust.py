"""Whether a track may teach. One that the tracker found by itself could be a false alarm, and would breed more."""

from typing import Optional

_BRIEF_FRAMES = 60  # a target that is back within this long is taken for the same one
_SUDDEN_FALL = 0.45  # in match, from one frame to the next: the lock may have slid onto something else
_PROOF_AFTER_BREAK, _PROOF_AFTER_ABSENCE = 0.55, 0.9  # matches


class Trust:
    """A click gives it. After a break in the track or a long absence, only a close match brings it back.

    Nothing is learned in between, so a false alarm cannot talk the model into that match.
    """

    def __init__(self) -> None:
        self._doubted_frames = 0
        self._proof = self._last_match = 0.0

    def __bool__(self) -> bool:
        return not self._doubted_frames

    def broken(self) -> None:
        self._proof = max(self._proof, _PROOF_AFTER_BREAK)

    def elsewhere(self) -> None:
        """Nothing says that the target is anywhere near."""
        self._proof = _PROOF_AFTER_ABSENCE

    def saw(self, match: Optional[float]) -> None:
        """Once a frame; None when the target is lost."""
        slid = match is not None and self and match < self._last_match - _SUDDEN_FALL
        if slid or self._doubted_frames > _BRIEF_FRAMES:
            self.elsewhere()
        if match is not None and match >= self._proof:
            self._doubted_frames, self._proof, self._last_match = 0, 0.0, match
        else:
            self._doubted_frames += 1
