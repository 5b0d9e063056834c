"""Drives offline training from data sets to a weights file, showing progress."""

import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Iterable, Optional

from tqdm import tqdm

from clickbait.errors import ClickbaitError
from clickbait.evaluation.otb.domains import find_domains
from clickbait.networks.backbones import describe_device
from clickbait.settings import Settings
from clickbait.sources.video.images import read_image
from clickbait.tracking.mdnet.network import load_network
from clickbait.tracking.mdnet.offline import OfflineTraining
from clickbait.tracking.mdnet.variants import VARIANTS


def pretrain(
    data: Iterable[Path], name: str, cycles: int, instance_weight: Optional[float], output: Path, settings: Settings
) -> None:
    """`output` is rewritten after every cycle, and training goes on from it if it is there."""
    if name not in VARIANTS:
        raise ClickbaitError(f"'{name}' is not trained offline; choose from {', '.join(VARIANTS)}")
    variant = VARIANTS[name].adjusted(settings.tracking.mdnet)
    if instance_weight is not None:
        variant = replace(variant, instance_weight=instance_weight)
    network = load_network(variant, settings.tracking.mdnet, settings.device)
    with tempfile.TemporaryDirectory(prefix="clickbait-") as scratch:
        domains = find_domains(data, Path(scratch))
        training = OfflineTraining(network, domains, read_image, settings.seed)
        if output.exists():
            training.resume(output)
        print(f"{len(domains)} videos, {describe_device(network.device)}, {training.cycles} of {cycles} cycles done")
        while training.cycles < cycles:
            visits = list(tqdm(training.cycle(), total=len(domains), unit="video", disable=None, leave=False))
            training.save(output)
            loss, precision = map(mean, zip(*visits))
            print(f"cycle {training.cycles}: loss {loss:.3f}, precision {precision:.3f}", flush=True)
