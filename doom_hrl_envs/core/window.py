"""A window that shows frames at a steady rate and reports the keys held."""

import os

import numpy as np

from doom_hrl_envs.core.errors import RunError

_MIN_WIDTH = 640


class Window:
    def __init__(self, title: str, fps: float) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        self._pygame, self._fps = pygame, fps
        self._held: set[str] = set()
        self._tapped: set[str] = set()
        self.closed = False
        try:
            pygame.display.init()
        except pygame.error as error:
            raise RunError(f"cannot open a window: {error}") from None
        # With no display, SDL quietly falls back to a window that nobody can see or close.
        is_unseen = pygame.display.get_driver() in ("offscreen", "dummy")
        if is_unseen and "SDL_VIDEODRIVER" not in os.environ:
            pygame.display.quit()
            raise RunError("cannot open a window: there is no display; record a video instead")
        pygame.display.set_caption(title)
        self._clock = pygame.time.Clock()

    def show(self, frame: np.ndarray) -> None:
        """Draw an RGB frame, enlarged if it is small, and wait until the next one is due."""
        if self.closed:
            return
        pygame = self._pygame
        zoom = -(-_MIN_WIDTH // frame.shape[1])
        size = (frame.shape[1] * zoom, frame.shape[0] * zoom)
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            screen = pygame.display.set_mode(size)
        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        screen.blit(pygame.transform.scale(picture, size), (0, 0))
        pygame.display.flip()
        self._clock.tick(self._fps)
        self._read_events()

    def keys(self) -> set[str]:
        """pygame's names of the keys that are down, or were tapped since the last call."""
        keys, self._tapped = self._held | self._tapped, set()
        return keys

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._pygame.display.quit()

    def _read_events(self) -> None:
        pygame = self._pygame
        for event in pygame.event.get():
            name = pygame.key.name(event.key) if hasattr(event, "key") else ""
            if event.type == pygame.QUIT or name == "escape":
                self.close()
                return
            if event.type == pygame.KEYDOWN:
                self._held.add(name)
                self._tapped.add(name)
            elif event.type == pygame.KEYUP:
                self._held.discard(name)
