"""Foveal's version. Asking the package's metadata for it would cost a camera time and memory."""

VERSION = "0.1.0"
