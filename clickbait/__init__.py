"""Click a target once; the aircraft learns it in flight and finds it again."""
