"""From what the player sees and feels to the awareness vector."""
