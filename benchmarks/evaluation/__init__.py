"""Protocols, result files and intervals."""
