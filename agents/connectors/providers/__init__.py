"""The systems that a shop can connect. Each is one module, which names its class in `CONNECTOR`."""
