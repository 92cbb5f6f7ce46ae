"""The game's rules, compiled, a file per subject."""
