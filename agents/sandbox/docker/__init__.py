"""The back end on the Docker API, which Docker and Podman both speak."""
