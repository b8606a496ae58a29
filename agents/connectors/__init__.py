"""Connectors to the outside systems that agents act on, with a subpackage for each family.

A family's `base.py` holds the interface that its tools call. A provider is one module beside it, which names
its class in `CONNECTOR`, where `registry` finds it.
"""
