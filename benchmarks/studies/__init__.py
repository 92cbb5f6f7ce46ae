"""The experiments behind the manual's figures. Each runs with `python -m`."""
