"""A memory of space, built from awareness vectors alone. Nothing here can reach a level."""
