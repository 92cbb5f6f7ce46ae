"""StarNet: a manager that combines the options of four workers."""
