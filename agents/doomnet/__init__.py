"""DoomNet: sb3-contrib's RecurrentPPO with one button a step, on frames or on awareness."""
