"""The limits on one document, besides the size of its file."""

MAX_PAGES = 1000
MAX_CHARACTERS = 3_000_000
MAX_TAGS = 200_000
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_SECONDS = 120
MAX_MEMORY_BYTES = 2**30
