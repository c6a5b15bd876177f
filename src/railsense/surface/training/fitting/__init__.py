"""How it learns: the one loop, what each recipe feeds it, and checkpoints."""
