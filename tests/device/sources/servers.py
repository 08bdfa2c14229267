"""Network cameras on loopback, which can stall, freeze, drop and return: MJPEG over HTTP, H.264 over RTSP."""

import base64
import itertools
import re
import socketserver
import struct
import subprocess
import threading
import time
from functools import cache

import cv2

from tests.device.sources.helpers import numbered

PASSWORD = "s3cr@t#pw"
FRAMES = 1000


class Camera(socketserver.ThreadingTCPServer):
    """`mode` is "on", "stalled", "frozen" or "dropping". `sent` is the number of the last frame sent."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, handler, port=0, fps=50):
        super().__init__(("127.0.0.1", port), handler)
        self.port, self.fps = self.server_address[1], fps
        self.url = f"{handler.scheme}://admin:{PASSWORD}@127.0.0.1:{self.port}/live"
        self.mode, self.sent, self.plays, self.clock_rate = "on", -1, 0, 1
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.mode = "dropping"
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # the client has gone

    def numbers(self):
        self.plays += 1
        start = time.monotonic()
        for count in itertools.count():
            time.sleep(max(start + count / self.fps - time.monotonic(), 0))
            if self.mode == "dropping":
                return
            if self.mode != "stalled":
                self.sent = 0 if self.mode == "frozen" else count % FRAMES
                yield count, self.sent


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    challenge = 'WWW-Authenticate: Basic realm="camera"\r\n'

    def request_text(self):
        return "".join(itertools.takewhile(str.strip, map(bytes.decode, self.rfile)))

    def allows(self, request):
        return base64.b64encode(f"admin:{PASSWORD}".encode()).decode() in request


class Mjpeg(Handler):
    scheme = "http"

    def handle(self):
        if not self.allows(self.request_text()):
            self.wfile.write(
                f"HTTP/1.0 401 Unauthorized\r\n{self.challenge}Connection: close\r\n\r\n".encode()
            )
            return
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n")
        for _, number in self.server.numbers():
            jpeg = cv2.imencode(".jpg", numbered(number))[1].tobytes()
            jpeg = jpeg[:-2] + bytes(40) + jpeg[-2:]  # padded, as many webcams' frames are
            self.wfile.write(
                b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
            )


@cache
def h264_frames():
    """Each frame's NAL units."""
    command = "ffmpeg -v error -f rawvideo -pix_fmt bgr24 -s 160x96 -r 50 -i - -pix_fmt yuv420p -c:v libx264"
    options = "-preset ultrafast -threads 1 -g 10 -x264-params aud=1 -f h264 -"
    pixels = b"".join(numbered(number).tobytes() for number in range(FRAMES))
    stream = subprocess.check_output(f"{command} {options}".split(), input=pixels)
    return [re.split(b"\0?\0\0\1", frame)[1:] for frame in stream.split(b"\0\0\0\1\x09")[1:]]


class Rtsp(Handler):
    scheme = "rtsp"
    description = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def handle(self):
        while request := self.request_text():
            status, headers, body = "200 OK", "Session: 1\r\n", ""
            if not self.allows(request):
                status, headers = "401 Unauthorized", self.challenge
            elif request.startswith("DESCRIBE"):
                headers, body = f"Content-Length: {len(self.description)}\r\n", self.description
            elif request.startswith("SETUP"):
                headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            sequence = re.search(r"CSeq: \d+", request)[0]
            self.wfile.write(f"RTSP/1.0 {status}\r\n{sequence}\r\n{headers}\r\n{body}".encode())
            if request.startswith("PLAY"):
                return self.play()
        return None

    def play(self):
        sequence, stamp = itertools.count(), 0
        for _, number in self.server.numbers():
            stamp += round(90_000 / self.server.fps * self.server.clock_rate)
            units = h264_frames()[number]
            for unit in units:
                packet = (
                    struct.pack(">BBHII", 0x80, 96 | (unit is units[-1]) << 7, next(sequence), stamp, 1)
                    + unit
                )
                self.wfile.write(b"$\0" + struct.pack(">H", len(packet)) + packet)
