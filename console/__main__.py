"""`python -m console COMMAND` runs a management command. `keepword up` starts its processes this way."""

from console.cli import main

main()
