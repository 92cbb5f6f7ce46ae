"""Awareness from pixels: inference only, through ONNX Runtime."""
