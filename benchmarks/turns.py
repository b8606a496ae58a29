"""Times whole turns through the messages API of a real `keepword up`, in a temporary home.

python -m benchmarks.turns [floor] [history] [load] [memory]
"""

import argparse
import os

import django

from benchmarks.turns_model import model_server

PARTS = ("floor", "history", "load", "memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="all of them by default")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in [name for name in os.environ if name.startswith("KEEPWORD_") and name != "KEEPWORD_EMBEDDER"]:
        del os.environ[name]
    os.environ["TQDM_DISABLE"] = "1"  # Progress bars would bury the figures.
    from tests.stack import Stack

    with model_server() as host, Stack() as stack:
        os.environ.update(KEEPWORD_HOME=str(stack.home.root), DJANGO_SETTINGS_MODULE="console.settings")
        django.setup()
        from benchmarks import turns_parts

        rig = turns_parts.Rig(stack, host)
        for part in parts:
            getattr(turns_parts, part)(rig)
        rig.close()


if __name__ == "__main__":
    main()
