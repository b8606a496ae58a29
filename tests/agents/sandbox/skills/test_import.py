"""Reading skills from frontmatter, folders and repositories, with no database."""

import os

import pytest

from agents.sandbox.base import File
from agents.sandbox.skill_import import git_checkout, git_fetch, sources
from agents.sandbox.skill_import.folders import FolderReader
from agents.sandbox.skill_import.sources import SourceAccess
from agents.sandbox.skills import packages
from agents.sandbox.skills.manifest import read
from console.errors import Refusal
from tests.agents.sandbox.skills.samples import commit, git, manifest, write
from tests.servers.git import GitHost

JSON5 = """metadata:
  {
    // As OpenClaw's own are written.
    "openclaw": { emoji: '🌦', "os": ["linux",], "requires": { "bins": ["jq"], anyBins: ['a', 'b'], }, },
  }"""


def package(folder, typed=".", name=None, hosts=()):
    return sources.locate(typed, SourceAccess(FolderReader("/"), str(folder), hosts, "somewhere")).package(
        name
    )


@pytest.mark.parametrize(
    ("written", "description"),
    [
        ("Use when: a C# file is #1", "Use when: a C# file is #1"),
        ('"Say \\"hi\\": twice"', 'Say "hi": twice'),
        (">-\n  Two\n  lines", "Two lines"),
        ("Goes on\n  here: too", "Goes on here: too"),
        ('"Thời tiết\\0\\u202e"', "Thời tiết"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_is_read_as_people_save_it(written, description, encoding):
    found = read(manifest("greet # a comment", JSON5, written).replace("\n", "\r\n").encode(encoding))

    assert (found.fault, found.name, found.description) == ("", "greet", description)
    assert found.gating.os == ("linux",)
    assert (found.gating.requires.bins, found.gating.requires.any_bins) == (("jq",), ("a", "b"))


@pytest.mark.parametrize(
    "metadata",
    [
        "\n  clawdbot:\n    requires:\n      bins:\n      - jq",
        """ '{"openclaw": {"requires": {"bins": "jq"}}}'""",
        " {openclaw: {requires: {bins: [jq]}}}",
    ],
)
def test_gating_is_read_in_every_notation(metadata):
    assert read(manifest("a", f"metadata:{metadata}").encode()).gating.requires.bins == ("jq",)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# Only a heading", "has no frontmatter"),
        ("---\nname: a\ndescription: never closed\n", "has no frontmatter"),
        ("---\nname: a\n---", "needs a description"),
        (manifest("a", description="x" * 1025), "1,024 characters"),
        (manifest("a", description='"never closed'), "description in the frontmatter cannot be read"),
        (manifest("a", description="[a, b]"), "Put it in quotes"),
        (manifest("a", "metadata: {openclaw: {"), "metadata in the frontmatter cannot be read"),
        (manifest("a", "metadata: " + "[" * 100), "metadata in the frontmatter cannot be read"),
        (manifest("a", "metadata: words"), "not a mapping"),
        (manifest("a", "metadata: {openclaw: {requires: {bins: 3}}}"), "metadata.openclaw.requires.bins"),
        (manifest("a", "x: " + "y" * 20_000), "over 20,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_frontmatter_has_a_reason(text, reason):
    assert reason in read(text.encode()).fault


@pytest.mark.parametrize("name", ["../up", "a/b", "Greet", "a--b", "-a", "two words", "a" * 65, "."])
def test_a_bad_name_is_refused(name):
    with pytest.raises(Refusal, match="no name for a skill"):
        packages.build_package([File("SKILL.md", manifest(name).encode())], "fine", "")


@pytest.mark.parametrize("path", ["../x", "/x", "a//b", "a\nb", "SKILL.md/x", "SKILL.md", "x" * 201])
def test_paths_from_a_container_are_checked(path):
    with pytest.raises(Refusal, match="Rename"):
        packages.build_package([File("SKILL.md", manifest("a").encode()), File(path, b"")], "a", "")


def test_skills_are_found_at_the_root_in_children_and_under_skills(tmp_path):
    unnamed = "---\ndescription: Has no name.\n---"
    write(tmp_path, {"one/SKILL.md": manifest("first"), "skills/two/SKILL.md": unnamed, "empty/x": ""})

    assert package(tmp_path, "one").name == package(tmp_path, "one/SKILL.md").name == "first"
    assert [package(tmp_path, name=name).name for name in ("first", "one", "two")] == [
        "first",
        "first",
        "two",
    ]
    for typed, name, reason in [
        (".", None, "holds 2 skills.*first, two"),
        (".", "three", "no skill named three.*first, two"),
        ("empty", None, "no SKILL.md"),
        ("./missing", None, "no folder"),
        ("git@example.test:a/b.git", None, "only over https"),
        ("ssh://example.test/a", None, "only over https"),
        ("https://me:secret@example.test/a", None, "Leave credentials out"),
        ("a\0b", None, "500 characters"),
    ]:
        with pytest.raises(Refusal, match=reason):
            package(tmp_path, typed, name)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda skill: (skill / "x").symlink_to("../outside"), "x is a link out of the folder"),
        (lambda skill: (skill / "x").symlink_to("."), "link that loops"),
        (lambda skill: os.mkfifo(skill / "x"), "neither a file nor a folder"),
        (lambda skill: write(skill, {"x": "x" * 5 * 2**20}), "over 5 MB"),
        (lambda skill: write(skill, dict.fromkeys(map(str, range(500)), "")), "over 500 files"),
        (lambda skill: write(skill, {"SKILL.md": manifest("a") + "x" * 256_000}), "256,000 bytes"),
    ],
)
def test_links_out_and_oversize_trees_are_refused(tmp_path, spoil, reason):
    write(tmp_path, {"a/SKILL.md": manifest("a"), "outside": "private"})
    (tmp_path / "a/README.md").symlink_to("SKILL.md")
    assert [file.data.decode() for file in package(tmp_path, "a").files] == [manifest("a")] * 2

    spoil(tmp_path / "a")

    with pytest.raises(Refusal, match=reason):
        package(tmp_path, "a")


def test_a_commit_is_taken_as_stored_with_no_hook_filter_or_submodule(tmp_path, monkeypatch):
    repository, marker = tmp_path / "greet", tmp_path / "ran"
    first = commit(repository, {"SKILL.md": "---\ndescription: Old.\n---", ".gitattributes": "* filter=f"})
    git(repository, "update-index", "--chmod=+x", "SKILL.md")
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{first},module")
    git(repository, "commit", "-qm", "More")
    git(repository, "gc", "-q")
    head = git(repository, "rev-parse", "HEAD")
    git(repository, "config", "filter.f.smudge", f"touch {marker}")
    write(repository, {".git/hooks/post-checkout": f"#!/bin/sh\ntouch {marker}", "uncommitted": ""})
    (repository / ".git/hooks/post-checkout").chmod(0o755)

    taken = package(tmp_path, f"file://{repository}")

    assert (taken.name, taken.commit, marker.exists()) == ("greet", head, False)
    assert {file.path: file.is_executable for file in taken.files} == {
        ".gitattributes": False,
        "SKILL.md": True,
    }
    assert "uncommitted" in [file.path for file in package(repository).files]
    monkeypatch.setattr(git_checkout, "MAX_BYTES", 20)
    with pytest.raises(git_checkout.TooLarge):
        git_checkout.check_out(f"{repository}/.git/objects", head, f"{tmp_path}/out")


def test_a_repository_is_fetched_only_from_allowed_hosts_and_within_limits(tmp_path, monkeypatch):
    repository = write(tmp_path / "ann/kit", {"skills/leaky/SKILL.md": manifest("leaky")})
    (repository / "skills/leaky/x").symlink_to(write(tmp_path, {"outside": "private"}) / "outside")
    head = commit(repository, {"skills/greet/SKILL.md": manifest("greet")})
    git(write(tmp_path / "ann/empty", {"x": ""}), "init")
    with GitHost(tmp_path) as host, GitHost(tmp_path) as unlisted:
        monkeypatch.setattr(sources, "GITHUB", host.url)
        host.moved = {"/old.git": f"{host.url}/ann/kit.git", "/away": f"{unlisted.url}/ann/kit"}

        def fetch(typed, name="greet"):
            return package(tmp_path / "ann", typed, name, [host.host])

        assert (fetch("ann/kit").source, host.visits) == (f"{host.url}/ann/kit.git", ["/ann/kit.git"])
        host.speaks_v2 = False
        assert fetch(f"{host.url}/old.git").commit == head
        for typed, name, reason in [
            (f"{unlisted.url}/ann/kit", "greet", "private address"),
            (f"{host.url}/away", "greet", "private address"),
            ("ann/none", "greet", "No public git repository"),
            ("ann/empty", "greet", "has no commit"),
            ("ann/kit", "leaky", "link out of the folder"),
        ]:
            with pytest.raises(Refusal, match=reason):
                fetch(typed, name)
        assert unlisted.visits == []
        monkeypatch.setattr(git_fetch, "MAX_BYTES", 400)
        with pytest.raises(Refusal, match="It is over"):
            fetch("ann/kit")
