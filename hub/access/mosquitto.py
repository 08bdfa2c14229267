"""Mosquitto's files, and making a running one read them again."""

import hashlib
import os
import pwd
import re
import signal
import time
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from ...device.protocol.messages import MAX_MESSAGE_BYTES
from .roles import Rights

CONFIG, ACL, PASSWORDS, PID = "mosquitto.conf", "acl", "passwords", "mosquitto.pid"
SERVER_CERTIFICATE, SERVER_KEY = "server.pem", "server.key"
STARTING_SECONDS = 30
ROUNDS = 101  # Mosquitto's own number. The passwords are random, so more would only slow a fleet's return.


def password_hash(password: str) -> str:
    """As `mosquitto_passwd` writes it."""
    salt = os.urandom(12)
    hashed = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, ROUNDS)
    return f"$7${ROUNDS}${b64encode(salt).decode()}${b64encode(hashed).decode()}"


def acl_text(rights: Mapping[str, Rights]) -> str:
    """Each user has rules of their own, since Mosquitto's patterns would apply to every role alike."""
    lines = ["# Written by foveal-hub, which overwrites any change."]
    for name, (read, write) in rights.items():
        lines += ["", f"user {name}"]
        for pattern in dict.fromkeys(read + write):
            lines.append(f"topic {'read' * (pattern in read)}{'write' * (pattern in write)} {pattern}")
    return "\n".join(lines) + "\n"


def config_text(folder: Path, port: int, loopback_only: bool) -> str:
    return f"""\
# Written by foveal-hub, which overwrites any change. Put settings of your own in {folder}/extra/*.conf.
user {pwd.getpwuid(folder.stat().st_uid).pw_name}
pid_file {folder / PID}

# Cameras and the hub keep whatever must last. This way no name is ever on the broker's disk.
persistence false
max_queued_messages 10000
max_packet_size {MAX_MESSAGE_BYTES + 4096}
set_tcp_nodelay true

allow_anonymous false
password_file {folder / PASSWORDS}
acl_file {folder / ACL}

listener {port}{" 127.0.0.1" if loopback_only else ""}
certfile {folder / SERVER_CERTIFICATE}
keyfile {folder / SERVER_KEY}
# Otherwise any client could evict another by taking its client id.
use_username_as_clientid true

include_dir {folder}/extra
"""


def reload(folder: Path) -> bool:
    """Whether a Mosquitto was running on this folder. It drops the clients whose passwords have gone."""
    try:
        process = Path("/proc", str(int((folder / PID).read_text())))
        # The file may be a dead broker's, and its number another program's by now.
        words = map(os.fsdecode, (process / "cmdline").read_bytes().split(b"\0"))
        configs = (process / "cwd" / word for word in words if word.endswith(CONFIG))
        if not any(config.samefile(folder / CONFIG) for config in configs):
            return False
        if not _catches_hangup(process):
            return False
        os.kill(int(process.name), signal.SIGHUP)
    except (OSError, ValueError):
        return False
    return True


def _catches_hangup(process: Path) -> bool:
    """Mosquitto writes its pid, and even listens, a moment before that signal would no longer kill it."""
    deadline = time.monotonic() + STARTING_SECONDS
    while time.monotonic() < deadline:
        [caught] = re.findall(r"^SigCgt:\s*(\w+)", (process / "status").read_text(), re.MULTILINE)
        if int(caught, 16) >> (signal.SIGHUP - 1) & 1:
            return True
        time.sleep(0.02)
    return False
