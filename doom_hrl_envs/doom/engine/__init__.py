"""The ViZDoom process, and what keeps it in hand."""
