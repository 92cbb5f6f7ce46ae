"""A map's geometry, doors and routes, and its arrays for compiled code."""
