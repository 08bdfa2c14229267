"""The link to a real Mosquitto, where paho itself falls short."""

from contextlib import closing

import pytest

from foveal.device.mqtt.connection import MqttLink
from foveal.device.mqtt.settings import Address
from tests.support.mosquitto import eventually


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_it_connects_again_when_an_exception_ends_the_network_thread(broker):
    with closing(MqttLink(Address("127.0.0.1", broker.port), "door")) as link:
        link.subscribe("echo", lambda _message: None)
        link.start()
        first = eventually(lambda: link.connection)
        first.client.message_callback_add("echo", lambda *_: 1 / 0)
        link.publish("echo", b"", qos=0)
        eventually(lambda: link.connection not in (None, first))
