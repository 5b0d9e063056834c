"""The daemon that flies: one session, its journal, and its link to the station.

Four threads and an event loop:

- the reader (`reader`) decodes video and leaves the newest frame in the `inbox`;
- the preparer runs the trunk on it, while
- the searcher (`search`, `orders`) drives the session through the frame before, and takes orders before frames;
- the recorder (`recorder`) alone writes the `journal`;
- the event loop (`link`, `conversation`) sends what the journal holds, and previews as the link allows.
"""
