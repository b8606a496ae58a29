"""Settings for tests: a temporary home of their own, and none of the caller's KEEPWORD_* variables."""

import atexit
import gc
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith("KEEPWORD_")]:
    del os.environ[_name]
os.environ["KEEPWORD_HOME"] = tempfile.mkdtemp(prefix="keepword-test-")
os.environ["KEEPWORD_EMBEDDER"] = "Xenova/all-MiniLM-L6-v2"
atexit.register(shutil.rmtree, os.environ["KEEPWORD_HOME"], ignore_errors=True)
gc.set_threshold(100_000)  # Building queries makes many short-lived objects.

from console.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
