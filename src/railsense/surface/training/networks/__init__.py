"""What learns: backbones, attention and heads."""
