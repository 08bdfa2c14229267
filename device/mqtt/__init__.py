"""All that touches the broker: the connection, events and health out, labels in, and Home Assistant."""
