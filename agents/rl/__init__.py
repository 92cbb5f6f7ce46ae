"""Returns, losses, distributions, optimisers and layers, which any algorithm may use."""
