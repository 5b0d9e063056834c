"""EER-ASSL: active semi-supervised learning with rollback by expected error reduction. See docs/self-training.md."""
