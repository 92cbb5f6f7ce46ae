"""The training base that all learned agents share."""
