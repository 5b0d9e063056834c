"""One-pass evaluation of trackers, as in the Object Tracking Benchmark, and the data sets that it reads."""
