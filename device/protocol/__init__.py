"""The wire protocol: topics and payloads, free of I/O. Both ends use it."""
