"""A scripted player that knows the map. It uses the same seven buttons as any agent."""
