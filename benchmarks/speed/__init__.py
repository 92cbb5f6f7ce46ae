"""What `stardoom speed` measures."""
