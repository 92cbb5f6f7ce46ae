"""`stardoom benchmark`: fixed protocols, played in parallel into result files."""
