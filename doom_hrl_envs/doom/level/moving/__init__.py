"""Routes through maps with lifts, teleporters and moving floors."""
