"""The `stardoom` command."""

from doom_hrl_envs.benchmarks.cli.commands import app, main

__all__ = ["app", "main"]
