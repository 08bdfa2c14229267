"""Whether the time of day can be believed. A Pi has no clock of its own until the network answers."""

import ctypes
import sys
import time

TIME_ERROR = 5  # what adjtimex returns while no time service has set the clock


def is_trusted() -> bool:
    """True once a time service has synchronised the clock, and on systems that keep their own time."""
    if sys.platform != "linux":
        return True
    query = ctypes.create_string_buffer(512)  # a zeroed struct timex only reads
    return ctypes.CDLL(None).adjtimex(query) not in (-1, TIME_ERROR)


def hour_of_day() -> float | None:
    """Local time in hours, or None while it cannot be trusted."""
    now = time.localtime()
    return now.tm_hour + now.tm_min / 60 if is_trusted() else None
