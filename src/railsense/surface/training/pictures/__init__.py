"""What is learnt from: a folder read and split, its pictures varied, and more of them generated."""
