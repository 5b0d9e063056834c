"""Uses of the flights that a station has recorded. They need the station's Python, 3.11 or later."""
