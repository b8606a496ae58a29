"""The limits on one document, besides the size of its file."""

import resource

MAX_PAGES = 1000
MAX_CHARACTERS = 3_000_000
MAX_TAGS = 200_000
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_SECONDS = 120
MAX_PAGE_SECONDS = 20  # For a page of a website.
MAX_MEMORY_BYTES = 2**30


def limit_this_process() -> None:
    limits = {
        resource.RLIMIT_DATA: MAX_MEMORY_BYTES,
        resource.RLIMIT_CPU: MAX_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for limit, value in limits.items():
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))
