"""The flange-grease survey: `readings`, then `grading`, then `findings`. `survey` and `stage` run them."""
