"""Writes the results of scenarios as JUnit XML, which CI servers read."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from agents.scenarios.results import ScenarioResult, Trial

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
SILENCE = "An agent that does nothing passes this too."


def to_xml(suite_name: str, results: Sequence[ScenarioResult]) -> bytes:
    failures = sum(bool(each.first_failure) for each in results)
    root = ElementTree.Element("testsuites")
    counts = {"tests": str(len(results)), "failures": str(failures), "errors": "0"}
    suite = ElementTree.SubElement(root, "testsuite", counts, name=suite_name)
    for result in results:
        seconds = f"{sum(each.seconds for each in result.trials):.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname=suite_name, name=result.name, time=seconds)
        if failed := result.first_failure:
            ElementTree.SubElement(case, "failure", message=failed.failures[0]).text = transcript(failed)
        if result.passes_in_silence:
            ElementTree.SubElement(case, "system-out").text = SILENCE
    return _NOT_IN_XML.sub("", ElementTree.tostring(root, "unicode")).encode()


def transcript(trial: Trial) -> str:
    """Write a trial out as text, with each failure after the step at which it happened."""
    lines = []
    for number, each in enumerate(trial.exchanges, 1):
        lines.append(f"Customer: {each.said}")
        lines += (f"  {call.tool}: {call.status}" for call in each.calls)
        lines.append(f"Agent: {each.reply}")
        lines += (f"✗ turn {number}: {why}" for why in each.failures)
    return "\n".join([*lines, *(f"✗ {why}" for why in trial.end_failures)])
