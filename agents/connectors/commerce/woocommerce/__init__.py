"""Connects to a WooCommerce store through its REST API, version 3."""
