"""Phasic policy gradient with a dual clip: the MOBA's reference agent."""
