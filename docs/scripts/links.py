"""An MkDocs hook that checks the references between the manual and the rest of the repository.

MkDocs itself checks the links inside the manual. A warning from here fails a strict build in the same way.
"""

import pkgutil
import re
import subprocess
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import get_plugin_logger
from mkdocs.structure.files import Files

ROOT = Path(__file__).parents[2]
# Policy's tests are full of made-up paths in shell commands.
SEARCHED = [".", ":!docs", ":!tests/agents/policy"]
PAGE_MENTION = r"docs/[a-z/-]+\.md(#[a-z0-9_-]+)?"
RELATIVE_LINK = re.compile(r"\]\((?!https?:)([^)#]+)")
SOURCE_PATH = re.compile(
    r"`((?:agents|audit|benchmarks|console|deploy|docs|knowledge|static|tests)/[\w/.-]*)`"
)
IMPORT = re.compile(r"^from ([\w.]+) import (.+)$", re.MULTILINE)

log = get_plugin_logger("links")


def on_env(env: object, config: MkDocsConfig, files: Files) -> None:
    """Run the checks, now that every page is rendered and its anchors are known."""
    anchors = {f"docs/{file.src_uri}": file.page.present_anchor_ids for file in files.documentation_pages()}
    check_page_mentions(anchors)
    for path in ROOT.glob("*.md"):
        check_paths_exist(path, RELATIVE_LINK)
    for path in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / page for page in anchors)]:
        check_paths_exist(path, SOURCE_PATH)
        check_example_imports(path)


def check_page_mentions(anchors: dict[str, set[str]]) -> None:
    """Warn of each mention of a page, in any file that git tracks, whose page or heading does not exist."""
    command = ["git", "grep", "--only-matching", "--line-number", "-I", "-E", PAGE_MENTION, "--", *SEARCHED]
    for line in subprocess.check_output(command, cwd=ROOT, text=True).splitlines():
        place, _, mention = line.rpartition(":")
        page, _, anchor = mention.partition("#")
        if page not in anchors or (anchor and anchor not in anchors[page]):
            log.warning(f"{place} mentions {mention}, which is not in the manual.")


def check_paths_exist(path: Path, pattern: re.Pattern[str]) -> None:
    for target in pattern.findall(path.read_text()):
        if not (ROOT / target).exists():
            log.warning(f"{path.relative_to(ROOT)} names {target}, which does not exist.")


def check_example_imports(path: Path) -> None:
    for module, names in IMPORT.findall(path.read_text()):
        for name in names.split(", "):
            try:
                pkgutil.resolve_name(f"{module}.{name}")
            except (ImportError, AttributeError):
                log.warning(f"{path.relative_to(ROOT)} imports {module}.{name}, which does not exist.")
