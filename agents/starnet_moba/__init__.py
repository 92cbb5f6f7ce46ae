"""StarNet in the MOBA: a manager turns on workers, each of which controls some of the action."""
