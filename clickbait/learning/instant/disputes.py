"""Sets aside a click that contradicts the others, with all that was tracked from it.

A target is one individual. So a click is wrong if it looks like no other click, and its own frame shows the target
somewhere else. A change of appearance fails the second test, because the old look is then nowhere to be seen.
"""

from dataclasses import dataclass, replace
from typing import Callable, List, Tuple

import msgspec
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.learning.base import Arrays
from clickbait.learning.crops import crop_around, to_jpeg
from clickbait.learning.instant.examples import Examples
from clickbait.learning.instant.model import Model
from clickbait.learning.instant.prior import Prior
from clickbait.learning.instant.search import Look
from clickbait.photos import decode_photo
from clickbait.records import Box
from clickbait.settings.instant import InstantSettings

_AGREEING_MATCH = 0.25
_RIVAL_MATCH = 0.5
_LEAST_WITNESSES = 2  # one click against one is a tie, and either may be the wrong one
_MAX_OPEN, _MAX_ASIDE = 3, 8
_MAX_EXAMPLES = 4 * InstantSettings.MAX_HISTORY  # both classes, and a click just taken back

Searcher = Callable[[Image, Model], List[Look]]


class Click(msgspec.Struct, frozen=True):
    """One that no other has borne out."""

    tag: int
    box: Box
    crop_jpeg: bytes
    frame_jpeg: bytes = b""  # kept until witnesses have found the target in it


@dataclass(frozen=True, eq=False)
class Docket:
    """One target's model, and the clicks that are in doubt. Never changed once made."""

    prior: Prior
    model: Model
    withheld: Examples  # those of the clicks that are set aside
    open: Tuple[Click, ...] = ()
    aside: Tuple[Click, ...] = ()

    def heard(self, before: Model, tag: int, image: Image, box: Box, search: Searcher) -> "Docket":
        """Weigh the click that `model` has just learned, and the earlier ones in its light."""
        docket, own = self, self._vectors(self.model.examples, tag)
        if not (before.knows_target and _agrees(before, own)):
            if self._repeats_the_last(tag, own):
                return self.insisted(self.aside[-1].tag)
            click = Click(tag, box, to_jpeg(crop_around(image, box)), to_jpeg(image))
            docket = replace(self, open=(*self.open, click)[-_MAX_OPEN:])
        docket = replace(docket, open=tuple(each for each in docket.open if each.tag == tag or self._is_alone(each)))
        return docket._tried(search)

    def insisted(self, tag: int) -> "Docket":
        examples = self.model.examples + self.withheld[self.withheld.tag == tag]
        in_order = examples[np.argsort(examples.lesson, kind="stable")]
        return replace(self._released(tag), model=Model(self.prior, in_order))

    def without(self, tag: int) -> "Docket":
        examples = self.model.examples
        docket = replace(self._released(tag), model=Model(self.prior, examples[examples.tag != tag]))
        if docket.aside and not docket.model.knows_target:  # nothing is left for it to contradict
            return docket.insisted(docket.aside[-1].tag)
        return docket

    def arrays(self) -> Arrays:
        clicks = np.frombuffer(msgspec.msgpack.encode((self.open, self.aside)), np.uint8)
        withheld = {f"withheld.{name}": column for name, column in self.withheld.columns().items()}
        return {**self.model.examples.columns(), **withheld, "clicks_in_doubt": clicks}

    def restored(self, arrays: Arrays) -> "Docket":
        withheld = self.withheld.like({name: arrays[f"withheld.{name}"] for name in _columns_of("withheld.", arrays)})
        examples = self.withheld.like(arrays)
        if max(len(examples), len(withheld) / _MAX_ASIDE) > _MAX_EXAMPLES:
            raise ClickbaitError("the target file is damaged: its history does not add up")
        try:
            stored = arrays["clicks_in_doubt"].tobytes()
            still_open, aside = msgspec.msgpack.decode(stored, type=Tuple[Tuple[Click, ...], Tuple[Click, ...]])
        except (KeyError, msgspec.DecodeError) as error:
            raise ClickbaitError("the target file is damaged: its clicks in doubt cannot be read") from error
        return Docket(self.prior, Model(self.prior, examples), withheld, still_open, aside)

    def _repeats_the_last(self, tag: int, own: np.ndarray) -> bool:
        """Clicking the same thing again at once is insisting."""
        if not self.aside or self.aside[-1].tag != tag - 1:
            return False
        return _agrees(Model(self.prior, self.withheld[self.withheld.tag == tag - 1]), own)

    def _is_alone(self, click: Click) -> bool:
        examples = self.model.examples
        others = Model(self.prior, examples[examples.tag != click.tag])
        return not (others.knows_target and _agrees(others, self._vectors(examples, click.tag)))

    def _tried(self, search: Searcher) -> "Docket":
        """Once enough clicks agree, they search the frame of each open one, until they find the target in it."""
        examples = self.model.examples
        theirs = examples[~np.isin(examples.tag, [each.tag for each in self.open])]
        if not self.open or len(set(theirs.tag[theirs.positive & theirs.by_operator])) < _LEAST_WITNESSES:
            return self
        witnesses, docket = Model(self.prior, theirs), replace(self, open=())
        for click in self.open:
            seen = [look for look in _searched(click, witnesses, search) if look.match > _RIVAL_MATCH]
            here = any(look.box.contains(click.box.x, click.box.y) for look in seen)
            if not seen:
                docket = replace(docket, open=(*docket.open, click))
            elif not here and len(docket.aside) < _MAX_ASIDE:
                docket = docket._setting_aside(click)
        return docket

    def _setting_aside(self, click: Click) -> "Docket":
        """A later track may have come upon the wrong thing again, so what looks most like this click goes with it."""
        examples = self.model.examples
        vectors, clicked = self.prior.embed(examples.descriptors), examples.positive & examples.by_operator
        nearest_tag = examples.tag[clicked][(vectors @ vectors[clicked].T).argmax(axis=1)]
        leaving = (examples.tag == click.tag) | (examples.positive & (nearest_tag == click.tag))
        withheld = replace(examples[leaving], tag=np.full(leaving.sum(), click.tag, np.int64))
        # False peaks set the threshold by how they scored, and the wrong click made its like score high.
        rest = examples[~leaving]
        since = ~rest.positive & (rest.lesson >= examples.lesson[examples.tag == click.tag].min(initial=2**62))
        foreseen = rest.foreseen.copy()
        unseen = Model(self.prior, rest).judge_unseen(vectors[~leaving][since], rest.lesson[since])
        foreseen[since] = np.minimum(foreseen[since], unseen)
        model = Model(self.prior, replace(rest, foreseen=foreseen))
        aside = (*self.aside, Click(click.tag, click.box, click.crop_jpeg))
        return replace(self, model=model, withheld=self.withheld + withheld, aside=aside)

    def _released(self, tag: int) -> "Docket":
        still_open, aside = (tuple(each for each in clicks if each.tag != tag) for clicks in (self.open, self.aside))
        return replace(self, withheld=self.withheld[self.withheld.tag != tag], open=still_open, aside=aside)

    def _vectors(self, examples: Examples, tag: int) -> np.ndarray:
        return self.prior.embed(examples.descriptors[(examples.tag == tag) & examples.positive & examples.by_operator])


def _searched(click: Click, witnesses: Model, search: Searcher) -> List[Look]:
    try:
        image = decode_photo(click.frame_jpeg, "a clicked frame")
    except ClickbaitError:  # a target file's damaged picture must not get every later click refused
        return []
    return search(image, witnesses)


def _agrees(model: Model, views: np.ndarray) -> bool:
    """By a click's best three views, since the others are cut at sizes that the model may never have met."""
    return not len(views) or float(np.sort(model.judge(views))[-3:].mean()) > _AGREEING_MATCH


def _columns_of(prefix: str, arrays: Arrays) -> List[str]:
    return [name[len(prefix) :] for name in arrays if name.startswith(prefix)]
