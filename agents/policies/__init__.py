"""Networks, models and functions as agents. Needs no torch."""
