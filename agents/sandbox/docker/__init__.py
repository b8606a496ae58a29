"""The back end for the Docker API, which both Docker and Podman serve."""
