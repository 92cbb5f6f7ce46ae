"""Protocols, statistics, speed measurements and the `stardoom` command."""
