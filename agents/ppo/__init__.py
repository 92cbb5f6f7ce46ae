"""A flat recurrent PPO on the awareness vector."""
