"""A hub's set-up, join files and credentials, against the Mosquitto that it configures."""

import os
import shutil
import socket
import ssl
import stat
import subprocess
import sys
import tempfile
import threading
import tomllib
from pathlib import Path

import paho.mqtt.client as mqtt
import pytest

from foveal.device.config import load_config
from foveal.engine.errors import FovealError
from foveal.hub.access.addresses import checked_address
from foveal.hub.access.mosquitto import reload
from foveal.hub.access.site import site_of
from tests.hub.rig import run_here
from tests.support.commands import command, json_lines
from tests.support.mosquitto import Mosquitto, eventually, free_port, is_listening


class Client:
    """`accepted` tells how its one attempt to connect went."""

    def __init__(self, port, authority, username, password, client_id=""):
        self.heard, self.accepted, self.dropped = [], False, threading.Event()
        self._answered, self._subscribed = threading.Event(), threading.Event()
        self.mqtt = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        self.mqtt.tls_set_context(ssl.create_default_context(cadata=authority))
        self.mqtt.username_pw_set(username, password)
        self.mqtt.on_connect = self._on_connect
        self.mqtt.on_disconnect = lambda *_: (self.dropped.set(), self._answered.set())
        self.mqtt.on_subscribe = lambda *_: self._subscribed.set()
        self.mqtt.on_message = lambda _c, _u, message: self.heard.append((message.topic, message.payload))
        self.mqtt.connect("127.0.0.1", port)
        self.mqtt.loop_start()
        assert self._answered.wait(30)

    def _on_connect(self, _client, _data, _flags, reason, _properties):
        self.accepted = not reason.is_failure
        self._answered.set()

    def listen(self):
        """Returns once all that the broker took before now has been heard."""
        self._subscribed.clear()
        self.mqtt.subscribe("#", 0)
        assert self._subscribed.wait(30)

    def say(self, topic, payload):
        self.mqtt.publish(topic, payload, 1).wait_for_publish(30)


class Hub:
    def __init__(self, folder, mosquitto):
        self.folder, self.state, self.port = folder, folder / "the hub", free_port()
        self._mosquitto, self._broker, self._clients = mosquitto, None, []

    def run(self, *arguments, ok=True):
        return run_here(self.state, *arguments, ok=ok)

    def set_up(self):
        self.run("setup", "--address", "127.0.0.1", "--port", self.port)
        self.start_broker()

    def start_broker(self):
        self._broker = subprocess.Popen([self._mosquitto, "-c", self.state / "access/mosquitto.conf"])
        eventually(lambda: is_listening(self.port))

    def join(self, camera):
        self.run("join", camera, "--out", path := self.folder / f"{camera}.toml")
        return path

    def password(self, name, role):
        if role == "hub":
            return site_of(self.state).broker.password
        if role == "camera":
            return tomllib.loads(self.join(name).read_text())["broker"]["password"]
        return json_lines(self.run("grant", name, "--as", role, "--json").stdout)[0]["password"]

    def connect(self, name, password, client_id=""):
        authority = (self.state / "access/ca.pem").read_text()
        self._clients.append(Client(self.port, authority, name, password, client_id))
        return self._clients[-1]

    def admit(self, name, role):
        password = self.password(name, role)
        return eventually(lambda: (client := self.connect(name, password)).accepted and client)

    def close(self):
        for client in self._clients:
            client.mqtt.disconnect()
            client.mqtt.loop_stop()
        if self._broker:
            self._broker.terminate()
            self._broker.wait()


@pytest.fixture
def hub(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = Hub(tmp_path, program("mosquitto"))
    yield made
    made.close()


ROLES = {
    "hub": "hub",
    "porch": "camera",
    "gate": "camera",
    "screen": "viewer",
    "desk": "labeller",
    "house": "home-assistant",
}
# For each topic: who may write it, and who may read it.
TOPICS = {
    "foveal/porch/status": ("porch hub", "porch hub screen desk house"),
    "foveal/porch/health": ("porch hub", "porch hub screen desk house"),
    "foveal/porch/events": ("porch hub", "porch hub screen desk"),
    "foveal/porch/label": ("porch hub desk", "porch hub"),
    "foveal/porch/reply": ("porch hub", "porch hub desk"),
    "foveal/porch/sync": ("porch hub", "porch hub"),
    "foveal/porch/snapshot": ("porch hub", "porch hub"),
    "foveal/porch/update/order": ("porch hub", "porch hub"),
    "foveal/porch/home-assistant/image": ("porch hub", "porch hub house"),
    "foveal/screen/events": ("hub", "hub screen desk"),
    "foveal/hub/status": ("hub", "porch gate hub screen desk house"),
    "foveal/hub/all": ("hub", "porch gate hub"),
    "foveal/hub/to/porch": ("hub", "porch hub"),
    "foveal/hub/label": ("hub desk", "hub"),
    "foveal/hub/reply": ("hub", "hub desk"),
    "homeassistant/device/foveal_porch/config": ("porch", "house"),
    "homeassistant/status": ("house", "porch gate house"),
    "anything/else": ("", ""),
}


def test_each_client_reads_and_writes_its_own_topics_and_no_others(hub):
    hub.set_up()
    clients = {name: hub.admit(name, role) for name, role in ROLES.items()}
    for client in clients.values():
        client.listen()
    for name, client in clients.items():
        for topic in TOPICS:
            client.say(topic, name)
    for name, client in clients.items():
        client.listen()
        assert set(client.heard) == {
            (topic, writer.encode())
            for topic, (writers, readers) in TOPICS.items()
            for writer in writers.split()
            if name in readers.split()
        }


def test_only_the_right_password_connects_and_nobody_can_evict_another(hub):
    hub.set_up()
    porch, password = hub.admit("porch", "camera"), hub.password("gate", "camera")
    assert not hub.connect(None, None).accepted
    assert not hub.connect("porch", password).accepted
    for client_id in ("porch", "foveal-porch"):
        eventually(lambda client_id=client_id: hub.connect("gate", password, client_id).accepted)
    porch.listen()
    assert not porch.dropped.is_set()


def test_revoking_disconnects_that_client_alone_and_outlasts_a_restore(hub):
    hub.set_up()
    password = hub.password("porch", "camera")
    porch = eventually(lambda: (client := hub.connect("porch", password)).accepted and client)
    screen = hub.admit("screen", "viewer")
    hub.run("backup", "saved")
    key = hub.run("key", "--rotate").stdout
    hub.run("revoke", "porch")
    assert porch.dropped.wait(30)
    hub.run("restore", "saved", "--replace")
    assert not hub.connect("porch", password).accepted
    assert hub.run("key").stdout == key
    screen.listen()
    assert [row["name"] for row in json_lines(hub.run("clients", "--json").stdout)] == ["hub", "screen"]


def test_a_broker_that_is_still_starting_is_not_killed_by_a_reload(tmp_path):
    (config := tmp_path / "mosquitto.conf").touch()
    slow = """import signal, time
time.sleep(0.3)
signal.signal(signal.SIGHUP, lambda *_: exit(7))
time.sleep(100)"""
    with subprocess.Popen([sys.executable, "-c", slow, config]) as broker:
        (tmp_path / "mosquitto.pid").write_text(str(broker.pid))
        eventually(lambda: reload(tmp_path))
    assert broker.returncode == 7


def test_a_revoked_camera_is_offline(hub, start):
    hub.set_up()
    porch, screen = hub.admit("porch", "camera"), hub.admit("screen", "viewer")
    screen.listen()
    served = start("foveal-hub", "serve", "--port", 0, "--state", hub.state)
    served.until(lambda: ("foveal/hub/status", b"online") in screen.heard)
    porch.say("foveal/porch/status", "online")
    served.until(lambda: "online" in hub.run("cameras").stdout)
    hub.run("revoke", "porch")
    served.until(lambda: ("foveal/porch/status", b"offline") in screen.heard)
    hub.run("cameras", "--remove", "porch")


def test_a_back_up_restored_elsewhere_lets_the_same_cameras_in(hub):
    hub.run("setup", "--address", "127.0.0.1", "--port", hub.port)
    password, key = hub.password("porch", "camera"), hub.run("key").stdout
    hub.run("backup", "saved")
    shutil.rmtree(hub.state)
    hub.state = hub.folder / "new"
    hub.run("setup", "--address", "localhost")
    hub.run("restore", "saved", "--replace")
    hub.start_broker()
    assert hub.connect("porch", password).accepted
    assert hub.run("key").stdout == key


def test_the_certificate_names_every_address_and_holds_at_any_date(hub, program):
    hub.set_up()
    password = hub.password("porch", "camera")
    authority = (hub.state / "access/ca.pem").read_text()

    def handshake(name):
        context = ssl.create_default_context(cadata=authority)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        with socket.create_connection(("127.0.0.1", hub.port)) as plain:
            try:
                context.wrap_socket(plain, server_hostname=name).close()
            except ssl.SSLCertVerificationError:
                return False
        return True

    assert not handshake("hub.example")
    hub.run("setup", "--address", "Hub.Example.", "--address", "192.0.2.7", "--address", "[2001:db8::1]")
    eventually(lambda: handshake("hub.example"))
    assert all(map(handshake, ("192.0.2.7", "2001:db8::1", "localhost")))
    assert hub.connect("porch", password).accepted
    for moment in (1, 2**33):
        verify = [program("openssl"), "verify", "-attime", str(moment), "-CAfile", "ca.pem", "server.pem"]
        subprocess.run(verify, cwd=hub.state / "access", check=True)


def test_a_joined_camera_takes_a_rollout_and_appears_in_home_assistant(hub, start):
    hub.set_up()
    house = hub.admit("house", "home-assistant")
    house.listen()
    start("foveal-hub", "serve", "--port", 0, "--state", hub.state)
    join = hub.join("front.door")
    camera = start("foveal", "run", "demo", "--realtime", "--no-faces", "--home-assistant", "--config", join)
    camera.until(lambda: any(row["online"] for row in json_lines(hub.run("cameras", "--json").stdout)))
    command("foveal-hub", "rollout", "--trial", 0, "--wait", "--state", hub.state)
    camera.until(lambda: {topic.split("/")[-1] for topic, _ in house.heard} >= {"config", "state", "health"})
    assert tomllib.loads(join.read_text())["broker"]["password"] not in camera.stderr


def test_secrets_are_private_and_passwords_are_not_kept(hub):
    hub.run("setup", "--address", "localhost")
    password = hub.password("porch", "camera")
    for path in (hub.folder / "porch.toml", hub.state, *hub.state.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert not any(password.encode() in path.read_bytes() for path in hub.state.rglob("*") if path.is_file())


def test_what_root_sets_up_for_a_service_is_the_services_own(hub, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        hub.state, owner = Path(folder), 65534 if os.geteuid() == 0 else os.geteuid()
        os.chown(folder, owner, -1)
        monkeypatch.setenv("SUDO_UID", str(owner))
        hub.set_up()
        hub.admit("porch", "camera")
        assert {path.stat().st_uid for path in (*hub.state.rglob("*"), Path("porch.toml"))} == {owner}


def test_a_join_file_can_be_added_to_or_named_by_another(hub, monkeypatch):
    hub.run("setup", "--address", "localhost")
    join = hub.join("porch")
    own = hub.folder / "own.toml"
    own.write_text('join = "porch.toml"\n[broker]\nurl = "mqtts://127.0.0.1"\n[shapes]\nmin_size = 9\n')
    config = load_config(own)
    assert (config.camera, config.shapes.min_size, config.broker.url) == ("porch", 9, "mqtts://127.0.0.1")
    assert config.broker.password == load_config(join).broker.password
    assert config.hub.key == hub.run("key").stdout.strip()
    for path in (join, own):
        with pytest.raises(FovealError, match='is for the camera "porch"'):
            load_config(path, camera="gate")

    text = join.read_text() + "home_assistant = true\n[source]\naddress = 'demo'\n"
    join.unlink()
    (hub.folder / "credentials").mkdir()
    (hub.folder / "credentials/porch.toml").write_text(text, "utf-8-sig", newline="\r\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(hub.folder / "credentials"))
    assert load_config(own).home_assistant and load_config(own).broker.ca_text == config.broker.ca_text


def test_mistakes_are_named_and_cost_nothing(hub):
    assert "`foveal-hub setup`" in hub.run("join", "porch", ok=False).output
    hub.run("setup", "--address", "localhost")
    before = hub.join("porch").read_text()
    for arguments, cause in (
        (("join", "porch", "--out", "other.toml"), "has credentials already"),
        (("join", "gate", "--out", "porch.toml"), "porch.toml exists"),
        (("join", "gate", "--out", "no/where.toml"), "No such file"),
        (("join", "hub"), "kept for the hub"),
        (("join", "a/#"), "not allowed"),
        (("grant", "x\nuser hub", "--as", "viewer"), "not allowed"),
        (("revoke", "hub"), "its own credentials"),
        (("setup", "--address", "mqtts://hub:8883"), "no scheme or port"),
        (("setup", "--discovery-prefix", "#"), "discovery_prefix"),
    ):
        assert cause in hub.run(*arguments, ok=False).output
    assert (hub.folder / "porch.toml").read_text() == before
    assert list(site_of(hub.state).clients) == ["hub", "porch"]


@pytest.mark.parametrize(("typed", "held"), [("Büro.local", "xn--bro-hoa.local"), (" 10.0.0.2 ", "10.0.0.2")])
def test_addresses_as_typed(typed, held):
    assert checked_address(typed) == held


def test_a_broker_of_ones_own_with_the_rules_that_are_written_for_it(hub, program, start):
    access = hub.state / "access"
    own = Mosquitto(program("mosquitto"), hub.folder, "password_file passwords\nacl_file acl")
    hub.run("setup", "--broker", f"mqtt://boss:s3cret@127.0.0.1:{own.port}")
    join = hub.join("porch")
    assert "s3cret" not in join.read_text() and not (access / "mosquitto.conf").exists()
    shutil.copy(access / "passwords", hub.folder)
    subprocess.run([program("mosquitto_passwd"), "-b", "passwords", "boss", "s3cret"], check=True)
    Path("acl").write_text((access / "acl").read_text() + "\nuser boss\ntopic readwrite foveal/#\n")
    own.start()
    try:
        start("foveal-hub", "serve", "--port", 0, "--state", hub.state)
        camera = start("foveal", "run", "demo", "--realtime", "--no-faces", "--config", join)
        camera.until(lambda: any(row["online"] for row in json_lines(hub.run("cameras", "--json").stdout)))
    finally:
        own.stop()
    assert "until you remove the user porch" in hub.run("revoke", "porch").output
