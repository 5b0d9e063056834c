"""Runs a frozen backbone on ONNX Runtime, without importing torch."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, List, Optional

import numpy as np
import onnxruntime

from clickbait.errors import ClickbaitError
from clickbait.files import replacing
from clickbait.networks.cards import Card
from clickbait.networks.tiling import in_tiles
from clickbait.networks.weights import cache_folder, cached_path, sha256_of, weights_path

_EXPORT_VERSION = 2  # raised whenever the exported graphs change
FRAME_GRAPH, _CLOSE_UP_GRAPH = "frame.onnx", "close-up.onnx"
_CPU, _CUDA, _TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
_PROVIDER_NAMES = {_CPU: "the CPU", _CUDA: "CUDA", _TENSORRT: "TensorRT"}


class Trunk:
    """Each method takes (batch, height, width, 3) BGR bytes and gives (batch, rows, columns, channels) maps.

    Any thread may call them.
    """

    def __init__(self, card: Card, weights: Optional[str], device: str) -> None:
        self.folder = exported_trunk(card, weights_path(card, weights))
        available = onnxruntime.get_available_providers()
        gpu = [] if device == "cpu" else [name for name in (_TENSORRT, _CUDA) if name in available]
        # TensorRT takes minutes to build an engine for each new shape, and crops come in many.
        crop_gpu = [name for name in gpu if name != _TENSORRT]
        # Callers overlap one frame's pass with other work, which gains more than splitting it over two cores.
        self._frames = self._open(FRAME_GRAPH, gpu, threads=max(1, min(4, (os.cpu_count() or 1) // 2)))
        self._crops = self._open(FRAME_GRAPH, crop_gpu, threads=1)
        self._close_ups = self._open(_CLOSE_UP_GRAPH, crop_gpu, threads=1)
        in_use = self._frames.get_providers()[0]
        if device == "cuda" and in_use == _CPU:
            raise ClickbaitError("device is set to cuda, but this ONNX Runtime cannot use it; install onnxruntime-gpu")
        self.device = f"ONNX Runtime on {_PROVIDER_NAMES[in_use]}"

    def frames(self, images: np.ndarray) -> List[np.ndarray]:
        """Strides 4, 8 and 16."""
        return in_tiles(lambda tile: self._frames.run(None, {"pixels": tile}), images)

    def crops(self, images: np.ndarray) -> List[np.ndarray]:
        """The same maps, set up for small images."""
        return self._crops.run(None, {"pixels": images})

    def close_ups(self, images: np.ndarray) -> List[np.ndarray]:
        """Strides 4, 8, 16 and 32."""
        return self._close_ups.run(None, {"pixels": images})

    def _open(self, graph: str, gpu: List[str], threads: int) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it holds a second copy of every buffer, and gains no time
        options.add_session_config_entry("session.use_env_allocators", "1")
        _share_one_arena()
        tuning = {
            _TENSORRT: {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(self.folder)},
            _CUDA: {"cudnn_conv_algo_search": "HEURISTIC"},  # the default times every algorithm on each new shape
        }
        providers = [(name, tuning.get(name, {})) for name in [*gpu, _CPU]]
        try:
            return onnxruntime.InferenceSession(str(self.folder / graph), options, providers=providers)
        except Exception as error:  # its errors share no base class
            raise ClickbaitError(f"could not load the trunk ({error}); delete {self.folder} to remake it") from error


@lru_cache(maxsize=None)
def _share_one_arena() -> None:
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg(0, -1, -1, -1))


def exported_trunk(card: Card, weights: Path) -> Path:
    """The folder with the ONNX graphs for these weights, made on first use. Its name identifies the features."""
    checksum = card.sha256 if weights == cached_path(card) else sha256_of(weights)
    folder = cache_folder() / f"onnx-v{_EXPORT_VERSION}" / f"{card.name}-{checksum[:8]}"
    if not all((folder / graph).is_file() for graph in (FRAME_GRAPH, _CLOSE_UP_GRAPH)):
        _export(card, weights, folder)
    return folder


def _export(card: Card, weights: Path, folder: Path) -> None:
    from clickbait.networks.export import export_trunk

    for graph in (FRAME_GRAPH, _CLOSE_UP_GRAPH):
        with replacing(folder / graph) as draft:
            export_trunk(card, weights, draft, deep=graph == _CLOSE_UP_GRAPH)
