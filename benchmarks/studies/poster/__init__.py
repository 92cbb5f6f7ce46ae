"""The PPG poster's experiments: `python -m doom_hrl_envs.benchmarks.studies.poster --help`."""
