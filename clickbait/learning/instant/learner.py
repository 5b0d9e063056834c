"""`instant` behind the Learner contract."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Dict, List, Optional, Tuple

import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.learning.base import Arrays, Evidence, Learner, Sample
from clickbait.learning.instant.disputes import Docket
from clickbait.learning.instant.examples import Examples
from clickbait.learning.instant.extent import estimate_extent
from clickbait.learning.instant.lessons import LEAST_MATCH, Lesson
from clickbait.learning.instant.model import Model
from clickbait.learning.instant.prior import Prior
from clickbait.learning.instant.pupil import InstantPupil
from clickbait.learning.instant.scene import working_scale
from clickbait.learning.instant.search import Look, Search, evidence_of, finds_of, look_at, scored, search
from clickbait.learning.instant.view import View, Views, spot_of
from clickbait.networks.cards import load_card
from clickbait.networks.runtime import Trunk
from clickbait.records import Box, Point
from clickbait.settings import Settings

_GIANT_PX, _GIANT_RATIO = 200, 4
_PHOTOGRAPHED_PX = 20.0


@dataclass(frozen=True)
class _Target:
    docket: Docket
    tag_ids: Tuple[str, ...] = ()  # an undone tag leaves "", so that the examples' indices hold
    lessons: int = 0

    @property
    def model(self) -> Model:
        return self.docket.model


class InstantLearner(Learner[View]):
    default_tracker = "guided"
    recognises_in_parallel = True

    def __init__(self, settings: Settings) -> None:
        self.backbone = settings.backbone or "mobilenetv3"
        self.trunk = Trunk(load_card(self.backbone), settings.weights, settings.device)
        self.prior = Prior(self.trunk)
        self.device = self.trunk.device
        self._settings, self._seed = settings.instant, settings.seed
        self._targets: Dict[str, _Target] = {}
        self._clicked_px: Dict[str, float] = {}  # by target: the size of its latest click in this video
        self._views = Views(self.trunk, self.prior)
        nothing = Examples.of(self.prior.strangers[:0], [], len(self.prior.cell_mean), 0, 0, False)
        self._blank = Docket(self.prior, Model(self.prior, nothing), nothing)
        self.pupil = InstantPupil(self, settings.instant.history)

    def look(self, image: Image) -> View:
        return self._views.of(image)

    def prepare(self, image: Image, expecting_a_click: bool) -> None:
        view = self._views.ahead(image)
        if self._models() or expecting_a_click:
            view.scene(self._scale(image, {}))

    def recognise(self, view: View, sensitivity: float) -> Dict[str, Evidence]:
        models = self._models()
        return {
            key: evidence_of(found, view, models[key], sensitivity) for key, found in self._search(view, models).items()
        }

    def model(self, target_id: str) -> Optional[Model]:
        """None until the target can be searched for."""
        target = self._targets.get(target_id)
        return target.model if target and target.model.knows_target else None

    def looks(self, view: View, target_id: str) -> List[Look]:
        model = self.model(target_id)
        return self._search_one(view, target_id, model).as_filmed if model else []

    def finds(self, image: Image, target_id: str) -> List[Tuple[Box, float]]:
        """For the tracker: one target's detections, whatever the operator's sensitivity."""
        model = self.model(target_id)
        return finds_of(scored(self.looks(self.look(image), target_id), model)) if model else []

    def match(self, image: Image, target_id: str, box: Box) -> float:
        """For the tracker: about 1 if this box holds the target as it has been seen, and about 0 if nothing like it."""
        model = self.model(target_id)
        return look_at(self.look(image), model, [spot_of(box)])[0].match if model else 0.0

    def extent(self, view: View, point: Point) -> Box:
        # While clicks disagree, the size that a model expects may be a misclick's.
        agreed = [key for key, target in self._targets.items() if len(target.docket.open) < 2]
        looks = [look for key in agreed for look in self.looks(view, key)]
        there = [look for look in looks if look.match > LEAST_MATCH and look.box.contains(point.x, point.y)]
        expected_px = max(there, key=lambda look: look.match).box.size_px if there else None
        if expected_px and expected_px > _GIANT_PX and any(self._targets[key].docket.open for key in agreed):
            # A misclick on bare ground can take in half the frame, and every later click would inherit its size.
            own = estimate_extent(view, point)
            if expected_px > _GIANT_RATIO * own.size_px:
                return own
        return estimate_extent(view, point, expected_px)

    def learn(self, view: View, sample: Sample) -> bool:
        target = self._targets.get(sample.target_id) or _Target(self._blank)
        tag_ids = target.tag_ids if sample.tag_id in target.tag_ids else (*target.tag_ids, sample.tag_id)

        if sample.in_video and sample.kind == "target" and sample.box is not None:
            self._clicked_px[sample.target_id] = sample.box.size_px

        find = partial(self._search_one, view, sample.target_id)
        lesson = Lesson(view, find, tag_ids.index(sample.tag_id), target.lessons, self._seed, self._settings.history)
        model = lesson.teach(target.model, sample)
        docket = replace(target.docket, model=model)
        if sample.kind == "target" and sample.box is not None and not sample.tracked:
            search_anew = partial(self._search_anew, sample.target_id)
            docket = docket.heard(target.model, lesson.tag, view.image, sample.box, search_anew)
        self._targets[sample.target_id] = _Target(docket, tag_ids, target.lessons + 1)
        return model is not target.model or not sample.tracked

    def extend(self, target_id: str, tag_id: str, examples_for: Callable[[Model], Examples]) -> None:
        """For self-training: learn examples that come without a frame."""
        target = self._targets[target_id]
        tag_ids = target.tag_ids if tag_id in target.tag_ids else (*target.tag_ids, tag_id)
        more = examples_for(target.model)
        more = replace(more, tag=np.full(len(more), tag_ids.index(tag_id)), lesson=np.full(len(more), target.lessons))
        docket = replace(target.docket, model=target.model.extended(more, self._settings.history))
        self._targets[target_id] = _Target(docket, tag_ids, target.lessons + 1)

    def rehearse(self) -> None:
        """The model is the exact solution for its history, so there is nothing left to train."""

    def undoable(self) -> List[str]:
        return [tag_id for target in self._targets.values() for tag_id in target.tag_ids if tag_id]

    def undo(self, tag_id: str) -> None:
        for target_id, target in self._targets.items():
            if tag_id in target.tag_ids:
                self._clicked_px.pop(target_id, None)
                docket = target.docket.without(target.tag_ids.index(tag_id))
                tag_ids = tuple("" if each == tag_id else each for each in target.tag_ids)
                self._targets[target_id] = _Target(docket, tag_ids, target.lessons)

    def set_aside(self, target_id: str) -> Dict[str, bytes]:
        target = self._targets[target_id]
        return {target.tag_ids[click.tag]: click.crop_jpeg for click in target.docket.aside}

    def insist(self, target_id: str, tag_id: str) -> None:
        target = self._targets[target_id]
        self._targets[target_id] = replace(target, docket=target.docket.insisted(target.tag_ids.index(tag_id)))

    def readiness(self, target_id: str) -> float:
        model = self.model(target_id)
        return model.readiness if model else 0.0

    def snapshot(self, target_id: str) -> Arrays:
        target = self._targets[target_id]
        return {
            **target.docket.arrays(),
            "tag_ids": np.array(target.tag_ids, str),
            "lessons": np.array(target.lessons, np.int64),
            "trunk": np.array(self.trunk.folder.name),
        }

    def restore(self, target_id: str, arrays: Arrays) -> None:
        if str(arrays.get("trunk")) != self.trunk.folder.name:
            raise ClickbaitError(f"the target was taught with other {self.backbone} weights; name them with --weights")
        docket = self._blank.restored(arrays)
        examples = docket.model.examples + docket.withheld
        tag_ids, lessons = arrays.get("tag_ids", np.array(0)), arrays.get("lessons", np.array(-1))
        if not (
            (tag_ids.ndim, tag_ids.dtype.kind, lessons.ndim, lessons.dtype.kind) == (1, "U", 0, "i")
            and lessons >= 0
            and all(0 <= click.tag < len(tag_ids) for click in (*docket.open, *docket.aside))
            and ((examples.tag >= 0) & (examples.tag < len(tag_ids))).all()
            and (np.abs(examples.placement) < 10).all()
        ):
            raise ClickbaitError("the target file is damaged: its history does not add up")
        self._clicked_px.pop(target_id, None)
        self._targets[target_id] = _Target(docket, tuple(tag_ids.tolist()), int(lessons))

    def drop(self, target_id: str) -> None:
        self._targets.pop(target_id, None)
        self._clicked_px.pop(target_id, None)

    def _models(self) -> Dict[str, Model]:
        return {key: target.model for key, target in list(self._targets.items()) if target.model.knows_target}

    def _scale(self, image: Image, more: Dict[str, Model]) -> float:
        sizes_px = [self._sought_px(*each) for each in (*self._models().items(), *more.items())]
        return working_scale(image, self._settings.width_px, min(sizes_px, default=None))

    def _sought_px(self, target_id: str, model: Model) -> float:
        """Until it has been followed it may be known from photos alone, whose scale says nothing."""
        if model.was_followed:
            return model.smallest_px
        return min(model.smallest_px, self._clicked_px.get(target_id, _PHOTOGRAPHED_PX))

    def _search_anew(self, target_id: str, image: Image, model: Model) -> List[Look]:
        return search(View(self.trunk, self.prior, image), [model], self._scale(image, {target_id: model}))[0].as_filmed

    def _search_one(self, view: View, target_id: str, model: Model) -> Search:
        return self._search(view, {target_id: model})[target_id]

    def _search(self, view: View, models: Dict[str, Model]) -> Dict[str, Search]:
        new = {key: model for key, model in models.items() if view.searches.get(key, [None])[0] is not model}
        if new:
            found = search(view, list(new.values()), self._scale(view.image, new))
            view.searches.update(zip(new, zip(new.values(), found)))
        return {key: view.searches[key][1] for key in models}
