#!/usr/bin/env bash
# Runs each library's example until it has learned something, and prints its last line.
set -euo pipefail
cd "$(dirname "$0")"
for words in "sb3_agents.py doom 2e5" "sb3_agents.py moba 3e5 maskable" "sb3_agents.py doom 1e5 recurrent" \
    "single_file_ppo.py doom 2e5" "torchrl_ppo.py doom 4e4" "rllib_ppo.py doom 6e4"; do
    last=$(python $words | tail -n 1)
    echo "$words: $last"
done
