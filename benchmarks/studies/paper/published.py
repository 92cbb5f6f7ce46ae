"""The figures of Song et al. (IJCAI 2019), and of their appendix. Each is (PR, PMAT, AMAT)."""

# Levels 1 to 5, and then all five.
TABLE_1 = {
    "DoomNet": (
        (65, 46.13, 134.98), (75, 40.44, 105.33), (70, 85.96, 150.17),
        (75, 67.64, 125.73), (60, 79.96, 167.98), (69, 63.53, 136.84),
    ),
    "StarNetNoRI": (
        (100, 54.19, 54.19), (100, 49.25, 49.25), (100, 43.57, 43.57),
        (100, 50.72, 50.72), (95, 42.69, 56.06), (99, 48.14, 50.76),
    ),
    "FeUdal": (
        (20, 70.86, 254.17), (20, 114.37, 262.87), (35, 88.56, 225.99),
        (30, 118.59, 245.88), (10, 191.66, 289.17), (23, 106.77, 255.56),
    ),
    "StarNetNoDepth": (
        (40, 74.72, 212.10), (55, 114.75, 199.16), (35, 57.76, 216.80),
        (20, 64.89, 254.86), (20, 18.41, 246.69), (34, 76.40, 225.92),
    ),
    "StarNetNoExit": (
        (100, 103.96, 103.96), (80, 74.63, 120.15), (85, 73.83, 108.66),
        (95, 81.46, 92.38), (100, 96.18, 96.18), (92, 86.95, 104.27),
    ),
    "StarNet": (
        (100, 41.50, 41.50), (100, 30.49, 30.49), (100, 31.33, 31.33),
        (100, 34.59, 34.59), (100, 27.43, 27.43), (100, 33.06, 33.06),
    ),
}  # fmt: skip
NAVIGATION = {
    "StarNet's motion worker": (88.36, 99.19, 122.56),
    "the rule": (63.13, 118.88, 185.94),
    "DoomNet": (61.64, 91.45, 171.48),
    "SNAIL without depth": (60.55, 118.67, 190.22),
}
# Total minutes in the 2018 competition.
COMPETITION = {"StarNet": 25.34, "DoomNet": 29.86, "VIPLAB": 31.54, "ddangelo": 37.33}
# claim -> the rival that the paper sets StarNet against, and our pairs of labels that test it
CLAIMS = {
    "hierarchy": ("DoomNet", [("StarNet", "DoomNet"), ("StarNet", "flat PPO, `groups`")]),
    "intrinsic reward": ("StarNetNoRI", [("StarNet, unshaped", "StarNetNoRI")]),
    "divided actions": (
        "FeUdal",
        [("StarNet", "FeUdal"), ("flat PPO, `groups`", "flat PPO, `joint`")],
    ),
    "depth": ("StarNetNoDepth", [("StarNet", "StarNetNoDepth")]),
    "exit label": ("StarNetNoExit", [("StarNet", "StarNetNoExit")]),
}
