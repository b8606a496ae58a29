"""The container in which an agent's file and shell tools run.

`lifecycle` starts a container and sends it `requests`, which the programs in `guest` answer from inside.
`bubblewrap` and `docker` each implement `base.Backend`, and `backends` picks one of them.
"""
