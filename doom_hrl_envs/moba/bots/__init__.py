"""The scripted opponents."""
