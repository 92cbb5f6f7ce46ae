"""Protocols and commands of the MOBA."""
