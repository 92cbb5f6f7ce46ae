"""The StarNet paper's experiments: `python -m doom_hrl_envs.benchmarks.studies.paper --help`."""
