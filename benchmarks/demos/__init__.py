"""Videos of one episode, and play by keyboard."""
