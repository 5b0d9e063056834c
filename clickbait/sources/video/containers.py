"""Opens a file or stream in the same way under the TX1's PyAV 12 and the newest."""

from typing import Any, Dict

import av

# Before 19, a title that is not UTF-8 stops the opening unless this is said. From 19, saying it is an error.
_LENIENT: Dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


def open_container(source: Any, options: Dict[str, str], **more: Any) -> Any:
    return av.open(source, "r", container_options=options, **_LENIENT, **more)
