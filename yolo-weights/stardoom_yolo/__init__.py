"""The detector of the awareness source `learned-v1`."""
