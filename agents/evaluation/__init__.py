"""Playing episodes with an agent, and their metrics."""
