"""What both games share: the contract with the wrappers, action layouts, tiers and errors."""
