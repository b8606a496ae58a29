#!/usr/bin/env python3
"""The `keepword` command, for a checkout."""

from console.cli import main

if __name__ == "__main__":
    main()
