"""The progress bar of long commands."""

import threading

from tqdm import tqdm


class ProgressBar(tqdm):
    """Without tqdm's lock between processes, which Python reports as leaked if we are stopped."""


ProgressBar.set_lock(threading.RLock())
