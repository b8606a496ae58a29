#!/usr/bin/env python3
"""The `keepword` command, for a checkout."""

from agents.cli import main

if __name__ == "__main__":
    main()
