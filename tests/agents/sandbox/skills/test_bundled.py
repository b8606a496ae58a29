"""The bundled skills' own steps, taken as they are written."""

import json
import re

from agents.models import Approval, Conversation, Principal, Turn
from agents.runtime import approvals
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.sandbox.skills.catalogue import bundled_skills
from audit.models import Content
from console.changes import SYSTEM
from tests.agents.sandbox.skills.samples import states, system_prompt, write
from tests.servers.models import Say, call
from tests.servers.web import Page, Site
from tests.stack import eventually


def examples(text):
    return re.findall(r"(?m)^    (\S.*)", text)


def text_of(name):
    return bundled_skills()[name].files[0].data.decode()


def test_every_advertised_location_is_readable_and_its_neighbours_are_not(use, agent, model):
    assert "weather/" in use("ls", path="/keepword/skills").data["entries"]
    locations = re.findall("<location>(.*?)<", system_prompt(model))

    assert states(agent) == dict.fromkeys(["session-logs", "summarize", "tmux", "weather"], ("ready", ""))
    assert [use("read", path=each).data["text"] for each in locations] == [*map(text_of, bundled_skills())]
    assert "weather/SKILL.md" in use("grep", pattern="Open-Meteo", path="/keepword/skills").data["text"]
    assert use("ls", path="/keepword/skills/..").status == "denied"
    assert "Read-only" in use("write", path=locations[0], content="x").summary


def test_summarize_and_weather_get_their_material(use, workspace, settings):
    """Open-Meteo is a stand-in here, which shows only that the addresses and answers pass through."""
    write(workspace, {"notes.txt": "line\n" * 2000 + "The end."})
    assert use("read", path="notes.txt", offset=use("read", path="notes.txt").data["next_offset"]).data == {
        "text": "The end."
    }
    answers = {
        "/v1/search": {"results": [{"name": "Da Lat", "latitude": 11.9, "longitude": 108.4}]},
        "/v1/forecast": {"current": {"temperature_2m": 18.5, "weather_code": 61}},
    }
    with Site() as site:
        settings.WEB_PRIVATE_HOSTS = [site.host]
        for path, answer in answers.items():
            site.serve(Page(json.dumps(answer), "application/json"), path)
        search, forecast = (re.sub(r"https://[^/]+", site.url, url) for url in examples(text_of("weather")))

        (place,) = json.loads(use("web_fetch", url=search.replace("PLACE", "Da%20Lat")).data["text"])[
            "results"
        ]
        for name in ("latitude", "longitude"):
            forecast = forecast.replace(name.upper(), str(place[name]))

        assert json.loads(use("web_fetch", url=forecast).data["text"]) == answers["/v1/forecast"]
        assert (site.visits[0].query["name"], site.visits[1].query["longitude"]) == ("Da Lat", "108.4")


def test_tmux_runs_and_asks_just_where_it_says(use, workspace):
    write(workspace, {"job.py": "print('got', input('Go on? '))"})
    (start, sessions, capture), asking = map(examples, text_of("tmux").split("## These wait"))

    def pane():
        return use("exec", command=capture).data["stdout"]

    def approved(command):
        assert use("exec", command=command).status == "pending"
        approvals.decide(SYSTEM, Approval.objects.get(state="waiting"), agree=True)
        answer_waiting((turn := Turn.objects.latest("pk")).conversation_id)
        return turn.calls[0].result.status

    assert use("exec", command=start).status == "succeeded"
    assert use("exec", command=sessions).data["stdout"].startswith("job:")
    assert approved(asking[0]) == "succeeded"
    assert eventually(lambda: "got y\nfinished" in pane())
    assert approved(asking[2]) == "succeeded"
    assert use("exec", command=asking[1]).status == "pending"


def test_session_logs_find_only_this_person_s_private_words(shop, agent, model, say):
    def search(**arguments):
        model.script = [call("sessions_search", **arguments)]
        return say("Look it up", customer=None, conversation="asking").results[0]

    other = create_agent(SYSTEM, shop, "other", Profile(name="Other"))
    model.script = [Say("Your order 4242 is placed with the courier."), Say("I did nothing.")]
    said = say("Courier: Giao Hàng Nhanh", customer=None)
    say("A customer's courier")
    say("Another agent's courier", customer=None, to=other)
    group = say("A group's courier", customer=None, conversation="group").turn.conversation_id
    Conversation.objects.filter(pk=group).update(is_group=True)
    assert said.turn.steps.first().guard_intervention

    (found,) = search(query="courier").data["exchanges"]

    assert (found["user"], found["agent"]) == ("Courier: Giao Hàng Nhanh", said.reply)
    assert search(query="nhanh HANG", day=found["at"][:10]).data["exchanges"] == [found]
    assert search(query="4242").data == search(day="2001-01-01").data == {"exchanges": []}
    examples = re.findall(r"`(\{.*\})`", text_of("session-logs"))
    assert examples
    for example in examples:
        assert search(**json.loads(example)).status == "succeeded"
    model.script = [call("sessions_search")]
    assert say("Look", customer=None, conversation="group").calls == [("sessions_search", "denied")]
    assert "session-logs" not in system_prompt(model)


def test_erasing_a_customer_reaches_what_a_search_copied(teas, model, say):
    order = {"items": [{"product": "Lotus Tea", "quantity": 1}], "phone": "0912345678"}
    model.script = [call("create_order", **order)]
    number = say("One tea, 0912345678").results[0].subjects[0].removeprefix("order:")
    model.script = [call("get_order", order_number=number)]
    assert say("Is that the order for 0912345678?", customer=None).calls == [("get_order", "succeeded")]
    model.script = [call("sessions_search", query="order")]
    assert "0912345678" in str(say("Look", customer=None, conversation="later").results[0].data)

    customers.erase(SYSTEM, Principal.objects.get(is_staff=False))

    assert not [each for each in Content.objects.all() if b"0912345678" in bytes(each.data)]
    model.script = [call("sessions_search")]
    assert say("Look", customer=None, conversation="last").results[0].data == {"exchanges": []}
