"""The frame that the networks see."""

import numpy as np

from doom_hrl_envs.core.compiled import kernel

MAX_MODEL_BYTES = 512 * 2**20
WIDTH, HEIGHT = 160, 120
# YOLO needs multiples of 32, so grey rows are added above and below, as ultralytics does.
MARGIN, GREY = 4, 114
INPUT_SIZE = (HEIGHT + 2 * MARGIN, WIDTH)


def resampled(image: np.ndarray, width: int = WIDTH, height: int = HEIGHT) -> np.ndarray:
    """Doom does not smooth its textures, so picking pixels looks most like a smaller rendering."""
    if image.shape[:2] == (height, width):
        return image
    rows = (2 * np.arange(height) + 1) * image.shape[0] // (2 * height)
    columns = (2 * np.arange(width) + 1) * image.shape[1] // (2 * width)
    return image[rows[:, None], columns]


@kernel
def letterboxed(frames: np.ndarray, height: int, width: int) -> np.ndarray:
    """Frames [N, h, w, 3] in the middle of grey images [N, 3, height, width], from 0 to 1."""
    count, rows, columns, _ = frames.shape
    images = np.full((count, 3, height, width), np.float32(GREY / 255))
    top, left = (height - rows) // 2, (width - columns) // 2
    for index in range(count):
        for row in range(rows):
            pixels = frames[index, row].reshape(-1)
            for colour in range(3):
                line = images[index, colour, top + row, left:]
                for column in range(columns):
                    line[column] = pixels[np.uint64(3 * column + colour)] * np.float32(1 / 255)
    return images
