import subprocess

from agents.sandbox.base import File
from agents.sandbox.skills import installer, packages
from agents.tools import skill_status
from console.changes import SYSTEM


def manifest(name, more="", description="Greets people."):
    return f"---\nname: {name}\ndescription: {description}\n{more}\n---\nRun {{baseDir}}/scripts/hello.py.\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def git(folder, *words):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.test", "-C", folder, *words]
    ran = subprocess.run(command, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True, check=True)
    return ran.stdout.strip()


def commit(folder, files):
    write(folder, files)
    for words in (["init", "-q", "--template="], ["add", "."], ["commit", "-qm", "Skills"]):
        git(folder, *words)
    return git(folder, "rev-parse", "HEAD")


def add(agent, name, more="", files=None, shared=False, description="Greets people.", **how):
    texts = {"SKILL.md": manifest(name, more, description), **(files or {})}
    made = [File(path, text.encode(), text.startswith("#!")) for path, text in texts.items()]
    package = packages.build_package(made, name, "A test")
    return installer.install(SYSTEM, agent.shop, None if shared else agent, package, **how)


def states(agent):
    return {each.entry.name: (each.state, each.reason) for each in skill_status.statuses(agent)}


def system_prompt(model):
    return model.requests[-1].body["messages"][0]["content"]
