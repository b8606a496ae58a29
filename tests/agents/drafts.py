"""Edits an agent as an operator does who has just opened its page."""

from agents.runtime import profiles
from console.changes import SYSTEM


def save_draft(agent, profile, key=""):
    agent.refresh_from_db()
    draft = profiles.save_draft(SYSTEM, agent, agent.revision, profile, key)
    agent.refresh_from_db()
    return draft


def publish_draft(agent, **reasons):
    version = profiles.publish(SYSTEM, agent, agent.revision, **reasons)
    agent.refresh_from_db()
    return version


def publish_profile(agent, profile, key=""):
    save_draft(agent, profile, key)
    return publish_draft(agent)
