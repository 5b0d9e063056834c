"""The MDNet family: one loop that learns online, with a choice of trunk, of features, and of a mask generator."""

from functools import lru_cache

from clickbait.settings import Settings
from clickbait.tracking.base import Tracker
from clickbait.tracking.mdnet.network import load_network
from clickbait.tracking.mdnet.tracker import MdnetTracker
from clickbait.tracking.mdnet.variants import VARIANTS

# Trackers never change the network, so targets share one, and a new target in flight waits for no file.
_shared_network = lru_cache(maxsize=1)(load_network)


def create(name: str, settings: Settings) -> Tracker:
    chosen = settings.tracking.mdnet
    network = _shared_network(VARIANTS[name].adjusted(chosen), chosen, settings.device)
    return MdnetTracker(network, chosen, settings.seed)
