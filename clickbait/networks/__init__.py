"""Backbones: their cards and weights, their PyTorch form, and their export for ONNX Runtime."""
