"""`python -m console` is the `keepword` command, for when that is not on PATH."""

from console.cli import main

main()
