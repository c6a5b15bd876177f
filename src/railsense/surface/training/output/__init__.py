"""What comes out: the calibration, the ONNX file, and the facts for the report."""
