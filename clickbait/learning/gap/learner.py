"""The Learner contract over one `TargetModel` for each target. Training is end to end, so they share no trunk."""

import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Dict, List, Optional, Set, Tuple

import cv2
import torch

from clickbait.frames import Image
from clickbait.learning.base import Arrays, Evidence, Learner, Sample
from clickbait.learning.crops import crop_around, to_jpeg
from clickbait.learning.gap import disputes
from clickbait.learning.gap.cpu import keep_freed_memory, without_workers
from clickbait.learning.gap.evidence import evidence_from
from clickbait.learning.gap.history import Lesson
from clickbait.learning.gap.model import STRIDE, TargetModel, log_odds
from clickbait.learning.gap.network import GapNetwork
from clickbait.learning.gap.pupil import GapPupil
from clickbait.learning.gap.state import State, from_arrays, to_arrays
from clickbait.learning.gap.undo import Checkpoint, Checkpoints, Round
from clickbait.networks.backbones import describe_device, load_backbone, torch_device
from clickbait.networks.cards import load_card
from clickbait.networks.weights import weights_path
from clickbait.records import Box, Point
from clickbait.settings import Settings


@dataclass(eq=False)
class GapView:
    image: Image
    input_px: int
    # Forward passes that recognition has left for training, by the model and its step count at the time.
    passes: Dict[Tuple[TargetModel, int], torch.Tensor] = field(default_factory=dict)

    @cached_property
    def small(self) -> Image:
        return cv2.resize(self.image, (self.input_px, self.input_px), interpolation=cv2.INTER_AREA)

    @property
    def cells(self) -> int:
        """On each side of the network's map."""
        return self.input_px // STRIDE


class GapLearner(Learner[GapView]):
    default_tracker = "medianflow"
    pupil: GapPupil

    @without_workers()
    def __init__(self, settings: Settings) -> None:
        keep_freed_memory()
        card = load_card(settings.backbone or "googlenet")
        self._torch_device = torch_device(settings.device)
        self.backbone = card.name
        self.device = describe_device(self._torch_device)
        if self._torch_device.type == "cuda":
            torch.backends.cudnn.deterministic = True
        self._settings = settings
        self._untrained = GapNetwork(card, load_backbone(card, weights_path(card, settings.weights)), settings.seed)
        self._models: Dict[str, TargetModel] = {}
        self._checkpoints = Checkpoints(settings.gap.undo_tags, settings.gap.undo_steps)
        self._just_tracked: Set[str] = set()
        self._aside: Dict[str, List[disputes.Click]] = {}
        self.pupil = GapPupil(self, self._untrained, settings)

    def look(self, image: Image) -> GapView:
        return GapView(image, self._settings.gap.input_px)

    def recognise(self, view: GapView, sensitivity: float) -> Dict[str, Evidence]:
        height, width = view.image.shape[:2]
        evidence = {}
        for target_id, model in self._models.items():
            if not model.steps:
                continue
            # A target that was tracked into the last frame will probably be trained on this one.
            with torch.set_grad_enabled(target_id in self._just_tracked):
                maps = model.network([view.small])
            if maps.requires_grad:
                view.passes[model, model.steps] = maps
            evidence[target_id] = evidence_from(log_odds(maps[0]), width, height, sensitivity)
        self._just_tracked.clear()
        return evidence

    def extent(self, view: GapView, point: Point) -> Box:
        side_px = self._settings.tracking.start_box_px
        return Box(point.x, point.y, side_px, side_px)

    def learn(self, view: GapView, sample: Sample) -> bool:
        height, width = view.image.shape[:2]
        place = (0.5, 0.5) if sample.box is None else (_within(sample.box.x / width), _within(sample.box.y / height))
        lesson = Lesson(view.small, sample.kind, place, sample.tracked)
        if sample.box and not sample.tracked and self._contradicts(view, sample.target_id, lesson):
            aside = self._aside.setdefault(sample.target_id, [])
            if aside and disputes.repeats(lesson, aside[-1].lesson(view.input_px), view.cells, self.pupil.cells):
                self.insist(sample.target_id, aside[-1].tag_id)
            elif len(aside) < disputes.MAX_ASIDE:
                crop_jpeg = to_jpeg(crop_around(view.image, sample.box))
                aside.append(disputes.Click(sample.tag_id, place, view.small.tobytes(), crop_jpeg))
                return True
        self._train(Round(sample.target_id, sample.tag_id, lesson), view)
        if sample.tracked:
            self._just_tracked.add(sample.target_id)
        return True

    def model(self, target_id: str) -> Optional[TargetModel]:
        """None until the target can be searched for."""
        model = self._models.get(target_id)
        return model if model and model.steps else None

    def teach(self, target_id: str, tag_id: str, lesson: Lesson) -> None:
        """For self-training: learn a lesson that comes without a frame."""
        self._train(Round(target_id, tag_id, lesson))

    def rehearse(self) -> None:
        for target_id in self._models:
            self._train(Round(target_id))

    def undoable(self) -> List[str]:
        return [*self._checkpoints.tag_ids, *(click.tag_id for clicks in self._aside.values() for click in clicks)]

    def undo(self, tag_id: str) -> None:
        if self._release(tag_id):
            return
        checkpoint = self._checkpoints.rewind(tag_id)
        del self._models[checkpoint.target_id]
        if checkpoint.before is not None:
            self._models[checkpoint.target_id] = self._new_model()
            self._models[checkpoint.target_id].load(checkpoint.before)
        for each in checkpoint.to_repeat:
            if each.lesson is not None or each.target_id in self._models:
                self._train(each)
        if checkpoint.target_id not in self._models and self._aside.get(checkpoint.target_id):
            self.insist(
                checkpoint.target_id, self._aside[checkpoint.target_id][-1].tag_id
            )  # it contradicts nothing now

    def set_aside(self, target_id: str) -> Dict[str, bytes]:
        return {click.tag_id: click.crop_jpeg for click in self._aside.get(target_id, ())}

    def insist(self, target_id: str, tag_id: str) -> None:
        if click := self._release(tag_id):
            self._train(Round(target_id, tag_id, click.lesson(self._settings.gap.input_px)))

    def readiness(self, target_id: str) -> float:
        return self._models[target_id].readiness if target_id in self._models else 0.0

    def snapshot(self, target_id: str) -> Arrays:
        return self._arrays(target_id, self._models[target_id].state())

    def keepsake(self, target_id: str) -> Arrays:
        return self._arrays(target_id, self._models[target_id].light_state())

    @without_workers()
    def restore(self, target_id: str, arrays: Arrays) -> None:
        model = self._new_model()
        shapes = {name: tuple(tensor.shape) for name, tensor in model.tensors().items()}
        model.load(from_arrays(arrays, shapes, self._settings.gap.input_px))
        self._aside[target_id] = disputes.clicks_from_arrays(arrays, self._settings.gap.input_px)
        self._checkpoints.drop(target_id)
        self._models[target_id] = model

    def drop(self, target_id: str) -> None:
        self._checkpoints.drop(target_id)
        self._models.pop(target_id, None)
        self._aside.pop(target_id, None)

    def _arrays(self, target_id: str, state: State) -> Arrays:
        return {**to_arrays(state), **disputes.clicks_to_arrays(self._aside.get(target_id, ()))}

    def _contradicts(self, view: GapView, target_id: str, lesson: Lesson) -> bool:
        model, settings = self.model(target_id), self._settings.gap
        if model is None or lesson.kind != "target" or not settings.set_aside:
            return False
        witnesses = disputes.witnesses_in(model.history)
        if not witnesses:
            return False
        if (model, model.steps) not in view.passes:
            with torch.enable_grad():  # so that training can go on from this pass
                view.passes[model, model.steps] = model.network([view.small])
        odds = log_odds(view.passes[model, model.steps][0])
        return disputes.contradicts(lesson, witnesses, odds, settings.mask_radius_cells, self.pupil.cells)

    def _release(self, tag_id: str) -> Optional[disputes.Click]:
        for clicks in self._aside.values():
            for click in clicks:
                if click.tag_id == tag_id:
                    clicks.remove(click)
                    return click
        return None

    def _new_model(self) -> TargetModel:
        return TargetModel(copy.deepcopy(self._untrained).to(self._torch_device), self._settings)

    def _train(self, todo: Round, view: Optional[GapView] = None) -> None:
        model = self._models.get(todo.target_id)
        if todo.tag_id and todo.lesson and not todo.lesson.tracked and self._settings.gap.undo_tags:
            self._checkpoints.add(Checkpoint(todo.target_id, todo.tag_id, model.state() if model else None))
        if model is None:
            model = self._models[todo.target_id] = self._new_model()
        model.learn(todo.lesson, view.passes.pop((model, model.steps), None) if view else None)
        self._checkpoints.note(todo)


def _within(fraction: float) -> float:
    """A tracker's box may have its centre outside the frame."""
    return min(max(fraction, 0.0), 1.0)
