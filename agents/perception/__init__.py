"""Collecting engine-labelled frames, and training the networks that learn from them."""
