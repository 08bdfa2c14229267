"""A real Mosquitto on loopback, and a client that records what it hears."""

import json
import random
import socket
import subprocess
import threading
import time
from contextlib import suppress

import paho.mqtt.client as mqtt
import pytest


def free_port():
    """Below those that the system gives to outgoing connections, which could take it before it is bound."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := random.SystemRandom().randrange(10_000, 32_768)))
            return port


def eventually(condition, seconds=30):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Mosquitto:
    """`settings` are lines of its configuration, after the listener's."""

    def __init__(self, program, folder, settings="allow_anonymous true"):
        self.program, self.folder, self.settings = program, folder, settings
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None

    def start(self):
        config = self.folder / "mosquitto.conf"
        config.write_text(
            f"user root\npersistence true\npersistence_location {self.folder}/\n"
            f"listener {self.port} 127.0.0.1\n{self.settings}\n"
        )
        with (self.folder / "mosquitto.log").open("a") as log:
            self.process = subprocess.Popen([self.program, "-c", config], stderr=log)
        eventually(lambda: is_listening(self.port))
        return self

    def stop(self, kill=False):
        if self.process:
            (self.process.kill if kill else self.process.terminate)()
            self.process.wait()
            self.process = None


class Listener:
    """Subscribes with a lasting session and keeps each message as (topic, payload)."""

    def __init__(self, port, topic="#"):
        self.messages = []
        subscribed = threading.Event()
        self.client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2, f"listener-{id(self)}", clean_session=False
        )
        self.client.on_connect = lambda client, *_: client.subscribe(topic, 1)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _c, _u, message: self.messages.append(
            (message.topic, message.payload)
        )
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(30)

    def payloads(self, topic):
        return [payload for heard, payload in list(self.messages) if heard == topic]

    def json(self, topic):
        return [json.loads(payload) for payload in self.payloads(topic)]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@pytest.fixture
def broker(program, tmp_path_factory):
    """A running Mosquitto that anyone on loopback may use."""
    mosquitto = Mosquitto(program("mosquitto"), tmp_path_factory.mktemp("mosquitto")).start()
    yield mosquitto
    mosquitto.stop()


@pytest.fixture
def listener(broker):
    """Hears everything on `broker`."""
    client = Listener(broker.port)
    yield client
    client.close()
