"""Generated Doom levels, played in ViZDoom."""
