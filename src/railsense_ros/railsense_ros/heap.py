"""Tunes the C library's allocator for a process that handles raw frames."""

import ctypes

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def keep_frame_buffers() -> None:
    """By default, a frame's memory often goes back to the kernel, and faulting it in again takes 8 ms at 1080p."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it accepts
    mallopt(M_TRIM_THRESHOLD, 128 * 2**20)
