"""Keeps OpenCV and FFmpeg from printing."""

import os

import cv2


def silence_opencv() -> None:
    """Their messages repeat Foveal's own, land among its JSON, and quote addresses, password and all."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # type: ignore[union-attr, unused-ignore]  # it moved after 4.11
