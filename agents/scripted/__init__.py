"""Agents and workers that learn nothing."""
