"""A fast, picture-free model of the Doom levels, for pre-training."""
