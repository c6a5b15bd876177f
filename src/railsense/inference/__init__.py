"""Runs ONNX models."""
