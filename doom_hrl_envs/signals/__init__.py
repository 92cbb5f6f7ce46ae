"""The awareness vector, intrinsic rewards and option conditions, as functions of arrays."""
