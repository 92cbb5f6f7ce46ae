"""Agents on the spatial memory: three hierarchies, and the flat PPO that they are judged by."""
