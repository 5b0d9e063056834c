"""Measuring instruments: the paper's experiment, recorded flights, and the tracking benchmark."""
