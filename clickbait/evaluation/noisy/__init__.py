"""The experiment of EER-ASSL: a few labelled frames, then self-training from a stream whose labels are partly wrong."""
