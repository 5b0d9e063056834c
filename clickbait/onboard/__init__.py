"""The daemon that flies: one session, its journal, and its link to the station.

Three threads and an event loop, each waiting on no other:

- the reader (`reader`) decodes video and leaves the newest frame in the `inbox`;
- the searcher (`search`, `orders`) alone calls the session, and takes orders before frames;
- the recorder (`recorder`) alone writes the `journal`;
- the event loop (`link`, `conversation`) sends what the journal holds, and previews as the link allows.
"""
