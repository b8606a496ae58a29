"""`make wheel`: builds the wheel, installs it alone outside the checkout, and has it do the main job.

`python -m tests.wheel COMMAND...` tries a `keepword` that is installed already, from the current folder.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx2

CHECKOUT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
PLACES = {
    **dict.fromkeys(("agents", "audit", "console", "knowledge"), ""),
    **dict.fromkeys(("static", "templates"), "console/"),
}
CATALOGUE = "Name,Price,Stock\nLotus Tea,$12.50,100\n"


def output_of(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def install(folder):
    output_of(*UV, "build", "--wheel", "--out-dir", folder, CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    tracked = output_of("git", "ls-files", "-z", *PLACES, cwd=CHECKOUT).strip("\0").split("\0")
    missing = {PLACES[name.partition("/")[0]] + name for name in tracked} - {
        *zipfile.ZipFile(wheel).namelist()
    }
    assert not missing, f"The wheel lacks {sorted(missing)}"
    output_of(*UV, "venv", "--python", sys.executable, folder / "venv")
    pinned = ["--constraints", CHECKOUT / "requirements.txt"]  # They choose versions, and install nothing.
    output_of(*UV, "pip", "install", "--python", folder / "venv", *pinned, wheel)
    return folder / "venv/bin/keepword"


@contextmanager
def running(keepword):
    """A client of its web server, and the sign-ins that it printed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*keepword, "up", "--port", str(port)], stdout=subprocess.PIPE, text=True) as up:
        try:
            said = ""
            while "Press Ctrl-C" not in said:
                line = up.stdout.readline()
                assert line, f"`keepword up` ended:\n{said}"
                said += line
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as web:
                yield web, dict(re.findall(r"(\S+@\S+) +(\S+)", said))
        finally:
            up.terminate()
            up.communicate()  # It has last words, which a closed pipe would break.


def try_pages(web, sign_ins):
    web.get("/login/")
    form = {"username": "operator@demo.test", "password": sign_ins["operator@demo.test"]}
    form["csrfmiddlewaretoken"] = web.cookies["keepword_csrf"]
    page = web.post("/login/", data=form, follow_redirects=True).raise_for_status().text
    assert "Demo Audio" in page
    assets = set(re.findall(r'"(/static/[^"#]+)', page))
    assert assets
    for asset in assets:
        web.get(asset).raise_for_status()


def try_main_job(web, keepword):
    def post(path, **body):
        return web.post(path, json=body, headers={"Authorization": f"Bearer {key}"}).raise_for_status().json()

    def say(text):
        return post(
            "/api/v1/agents/demo-support/messages", conversation="c", customer="c", id=text, text=text
        )

    def run(*command):
        return post("/containers/demo-assistant/exec", command=command)["stdout"]

    key = output_of(*keepword, "apikey", "create", "--shop", "demo", "--role", "operator").strip()
    Path("teas.csv").write_text(CATALOGUE)
    output_of(*keepword, "knowledge", "import", "teas.csv", "--shop", "demo", "--wait")
    assert "690.000" in say("How much is the Sapa Mini Speaker?")["reply"]
    assert "12.50" in say("How much is the Lotus Tea?")["reply"]
    say("I'll take two")
    say("Lan, 0912345678, 12 Le Loi, Quan 1, TP.HCM")
    ordered = say("yes")
    assert {"tool": "create_order", "status": "succeeded"} in ordered["calls"], ordered
    Path("chain.jsonl").write_text(output_of(*keepword, "receipts", "export", ordered["chain_id"]))
    Path("key.pem").write_text(output_of(*keepword, "receipts", "pubkey"))
    output_of(*keepword, "receipts", "verify", "chain.jsonl", "--key", "key.pem")
    assert run("echo", "from the sandbox") == "from the sandbox\n"
    assert "weather" in run("openclaw", "skills", "list")


def try_out(keepword):
    with running(keepword) as (web, sign_ins):
        try_pages(web, sign_ins)
        try_main_job(web, keepword)
        print(output_of(*keepword, "doctor"))
    print("The installed Keepword served its pages, took an order, verified its chain and ran a command.")


def main():
    if sys.argv[1:]:
        return try_out(sys.argv[1:])
    for name in [name for name in os.environ if name.startswith(("KEEPWORD_", "PYTHON"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="keepword-wheel-") as folder:
        os.environ.update(KEEPWORD_HOME=f"{folder}/home", KEEPWORD_EMBEDDER="Xenova/all-MiniLM-L6-v2")
        os.chdir(folder)
        return try_out([install(Path(folder))])


if __name__ == "__main__":
    main()
