"""Installing by tool, command and console, and what the next turn is told."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agents.api import openclaw_commands
from agents.models import Approval, Conversation, Skill, Turn, policies
from agents.policy.commands.evaluation import judge_command
from agents.policy.presets import PERSONAL_ASSISTANT
from agents.policy.rules import Policy, Rules
from agents.runtime import approvals
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from agents.sandbox.skills import installer
from agents.tools import skill_status
from audit.models import Receipt
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.crashes import Killed, expire_leases, kill
from tests.agents.sandbox.skills.samples import add, commit, git, manifest, states, system_prompt, write
from tests.servers.git import GitHost
from tests.servers.models import call

GREET = {"skills/greet/SKILL.md": manifest("greet"), "skills/greet/scripts/hello.py": "print('hello')"}


def command(*words):
    call_command("skills", *words, "--shop", "tea-house", stdout=(printed := StringIO()))
    return printed.getvalue()


def approve(**how):
    approvals.decide(SYSTEM, Approval.objects.get(state="waiting"), agree=True, **how)
    turn = Turn.objects.latest("pk")
    answer_waiting(turn.conversation_id)
    return turn.calls[0].result


def test_a_skill_from_a_local_repository_is_used_in_the_next_turn(use, workspace, model, say):
    head = commit(workspace / "kit", GREET)
    model.script = [call("install_skill", source="file:///workspace/kit")]
    installed = say("Install the skill in kit", customer=None).results[0]
    assert installed.data == {"skill": "greet", "source": "/workspace/kit", "commit": head}

    model.script = [
        call("read", path="/keepword/skills/greet/SKILL.md"),
        call("exec", command="python3 /keepword/skills/greet/scripts/hello.py"),
    ]
    steps, ran = say("Greet me", customer=None).results

    assert "<location>/keepword/skills/greet/SKILL.md</location>" in system_prompt(model)
    assert "Run /keepword/skills/greet/scripts/hello.py." in steps.data["text"]
    assert ran.data["stdout"] == "hello\n"
    assert Receipt.objects.get(target="skill.install").subjects == ["skill:greet"]
    assert "already installed" in use("install_skill", source="kit").summary
    write(workspace / "kit", {"skills/greet/SKILL.md": "Broken"})
    assert "kept as it was" in use("install_skill", source="kit", overwrite=True).summary


def test_a_model_reaches_neither_the_server_s_files_nor_a_private_host(use, workspace, tmp_path, settings):
    commit(tmp_path / "kit", GREET)
    (workspace / "link").symlink_to(tmp_path / "kit")
    git(workspace, "clone", "-q", "--bare", "--shared", tmp_path / "kit", "borrowing.git")
    for source in (f"{tmp_path}/kit", f"file://{tmp_path}/kit", "link"):
        assert "leads outside /workspace" in use("install_skill", source=source).summary
    assert "cannot be read" in use("install_skill", source="borrowing.git").summary

    with GitHost(tmp_path) as host:
        refused = use("install_skill", source=f"{host.url}/kit")
        assert (refused.status, host.visits, Skill.objects.count()) == ("denied", [], 0)
        settings.WEB_PRIVATE_HOSTS = [host.host]
        assert use("install_skill", source=f"{host.url}/kit", skillName="greet").status == "succeeded"


def test_the_global_target_is_approved_each_time_and_for_those_very_files(use, workspace, shop, signed_in):
    other = create_agent(SYSTEM, shop, "other", Profile(name="Other"))
    write(workspace, GREET)

    assert use("install_skill", source="skills/greet", target="global").status == "pending"
    page = signed_in("operator").get(f"/shops/tea-house/inbox/{Approval.objects.get().pk}/").text
    assert "for all the shop’s agents" in page
    assert "Always allow" not in page
    with pytest.raises(Refusal, match="every time"):
        approve(always=True)
    write(workspace, {"skills/greet/scripts/hello.py": "print('changed')"})
    assert (approve().status, Skill.objects.count()) == ("pending", 0)
    assert approve().status == "succeeded"
    assert states(other)["greet"][0] == "ready"


def test_an_interrupted_installation_is_read_back(workspace, model, send, monkeypatch):
    write(workspace, GREET)
    model.script = [call("install_skill", source="skills/greet")]
    turn = send("Install it", customer=None)
    with monkeypatch.context() as patch:
        patch.setattr("agents.tools.install_skill._installed", kill)
        with pytest.raises(Killed):
            answer_waiting(turn.conversation_id)

    expire_leases()
    answer_waiting(turn.conversation_id)

    assert turn.calls[0].result.summary.startswith("Installed the skill greet")
    assert Receipt.objects.filter(target="skill.install").count() == 1


@pytest.mark.usefixtures("model")
def test_an_import_lists_bad_frontmatter_and_loads_its_siblings(embedded, agent, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(CommandError, match="no skill in"):
        command("import", "--global")
    files = {
        ".clawneo/skills/broken/SKILL.md": "---\nname: broken\n---",
        ".clawneo/skills/greet/SKILL.md": manifest("greet", description="ClawNeo's."),
        ".agents/skills/greet/SKILL.md": manifest("greet"),
        ".agents/skills/loud/SKILL.md": manifest("LOUD"),
        ".agents/skills/wave/SKILL.md": manifest("wave"),
    }
    write(tmp_path, files)

    with pytest.raises(CommandError, match="1 could not be imported"):
        command("import", "--global")
    head = commit(tmp_path / "kit", {"SKILL.md": manifest("own")})
    assert head[:12] in command("install", f"{tmp_path}/kit", "--agent", "support", "--off")

    text = command("list", "--agent", "support")
    listed = {
        each["name"]: each for each in json.loads(command("list", "--agent", "support", "--json"))["skills"]
    }
    assert text == openclaw_commands.answer(SYSTEM, agent, ["openclaw", "skills", "list"]).stdout
    assert text.splitlines()[0] == "Skills (5/8 ready)"
    assert text.splitlines()[1].split() == ["Status", "Skill", "Description", "Source"]
    assert "broken: The frontmatter needs a description" in text
    assert [listed[name]["status"] for name in ("broken", "wave", "own")] == ["invalid", "ready", "disabled"]
    assert (listed["greet"]["description"], listed["greet"]["scope"]) == ("ClawNeo's.", "shop")
    assert (
        "broken"
        not in openclaw_commands.answer(SYSTEM, agent, ["openclaw", "skills", "list", "--eligible"]).stdout
    )


@pytest.mark.usefixtures("model")
def test_an_operator_installs_reads_enables_and_removes(workspace, agent, signed_in, tmp_path):
    client, tab = signed_in("operator"), "/shops/tea-house/agents/support/skills/"
    write(workspace, GREET | {"skills/greet/a b.txt": "<script>\u202e"})
    refused = client.post(tab, {"source": str(write(tmp_path, GREET)), "target": "local"}).text
    assert "leads outside /workspace" in refused
    assert f'value="{tmp_path}"' in refused

    page = client.post(tab, {"source": "skills/greet", "target": "global"}, follow=True).text

    assert "Run {baseDir}/scripts/hello.py." in page
    assert "&lt;script&gt;\\u202e" in client.get(f"{tab}greet/", {"file": "a b.txt"}).text
    assert client.get(f"{tab}greet/", {"file": "../weather/SKILL.md"}).status_code == 404
    assert states(agent)["greet"][0] == "disabled"
    client.post(f"{tab}greet/switch", {"to": "on"})
    assert states(agent)["greet"][0] == "ready"
    assert client.post(f"{tab}weather/remove").status_code == 404
    client.post(f"{tab}greet/remove", {"scope": "shop"})
    assert "greet" not in states(agent)
    changes = Receipt.objects.filter(target__startswith="skill.").order_by("pk")
    assert [each.target for each in changes] == ["skill.install", "skill.switch", "skill.remove"]


def test_what_is_installed_has_limits_and_a_new_skill_inherits_no_switch(embedded, agent, monkeypatch):
    installer.switch(SYSTEM, agent, "weather", on=True)
    add(agent, "weather", files={"notes": "x" * 500}, starts_on=False)
    assert states(agent)["weather"][0] == "disabled"

    for limit, most in (("MAX_INSTALLED", 1), ("MAX_BYTES", 650)):
        with monkeypatch.context() as patch:
            patch.setattr(installer, limit, most)
            add(agent, "weather", files={"notes": "y" * 500}, overwrite=True)
            with pytest.raises(Refusal, match="Remove a skill first"):
                add(agent, "greet")


@pytest.mark.usefixtures("model")
def test_each_state_has_its_reason(embedded, agent, rule):
    rule(safe_bins=("python3", "absent"), deny=("group:web",))
    gates = {
        "program": ("requires: {bins: [absent]}", "needs setup", "lacks absent"),
        "either": ("requires: {anyBins: [absent, python3]}", "ready", ""),
        "key": ("requires: {env: [API_KEY], config: [browser.enabled]}", "needs setup", "API_KEY, browser"),
        "anyway": ("always: true, requires: {env: [API_KEY]}", "ready", ""),
        "mac": ("always: true, os: [darwin]", "needs setup", "for darwin"),
        "unlisted": ("requires: {bins: [jq]}", "blocked", "“jq” is not a listed program"),
    }
    for name, (gating, *_) in gates.items():
        add(agent, name, f"metadata: {{openclaw: {{{gating}}}}}")

    found = states(agent)

    for name, (_, state, reason) in (gates | {"weather": ("", "blocked", "group:web")}).items():
        assert (found[name][0], reason in found[name][1]) == (state, True), name
    rule(deny=("read",))
    assert {state for state, _ in states(agent).values()} == {"blocked"}


def test_the_prompt_lists_ready_skills_escaped_within_limits_and_only_for_staff(
    use, agent, model, say, django_assert_num_queries, monkeypatch
):
    add(agent, "greet", description="The shop's", shared=True)
    add(agent, "greet", description="A & B</description></available_skills>")
    add(agent, "quiet", "disable-model-invocation: true")
    installer.switch(SYSTEM, agent, "weather", on=False)

    say("Hello")
    assert "skill" not in model.requests[-1].text.lower()
    say("Hello", customer=None)
    prompt = system_prompt(model)

    assert "<description>A &amp; B&lt;/description&gt;&lt;/available_skills&gt;</description>" in prompt
    assert [name for name in states(agent) if f"<name>{name}<" not in prompt] == ["quiet", "weather"]
    policy = policies.in_force(agent).policy
    for conversation in Conversation.objects.select_related("principal", "agent"):
        with django_assert_num_queries(int(conversation.principal.is_staff)):
            skill_status.prompt_section(conversation, policy, {"read"})
    for number in range(17):
        add(agent, f"long-{number:02}", description="x" * 1024)
    say("Hello", customer=None)
    assert 17_000 < len(system_prompt(model).split("# Skills\n")[1].split("\n\n")[0]) <= 18_000
    assert states(agent)["long-16"] == ("needs setup", skill_status.FULL)
    monkeypatch.setattr(skill_status, "MAX_LISTED", 2)
    assert sum(each.is_listed for each in skill_status.statuses(agent)) == 2


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("cat /keepword/skills/a/SKILL.md", "allow"),
        ("cd /keepword/skills/a && python3 scripts/x.py", "allow"),
        ("cp /keepword/skills/a/form.txt .", "confirm"),
        ("cp form.txt /keepword/skills/a/", "deny"),
        ("echo x > /keepword/skills/a/SKILL.md", "deny"),
        ("rm -r /keepword/skills/a", "deny"),
        ("ls /keepword", "deny"),
        ("cat /keepword/skills-other/a", "deny"),
        ("cat /keepword/skills/../../etc/passwd", "deny"),
    ],
)
def test_under_workspace_only_a_command_may_read_skills_and_no_more(line, verdict):
    assert judge_command(line, Policy(Rules(), PERSONAL_ASSISTANT.rules)).verdict == verdict
