"""Installs and supervises PostgreSQL, Valkey and our own processes on one machine."""
