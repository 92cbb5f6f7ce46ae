"""What `stardoom evaluate`, `demo`, `play` and `maps` do for the Doom envs."""
