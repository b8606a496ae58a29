"""Keeps the tokens in invitation and password links out of the logs, which quote paths."""

import logging
import re

TOKEN = re.compile(r"(/(?:join|password)/)[\w/-]+")


def hide_tokens(record: logging.LogRecord) -> bool:
    record.msg, record.args = TOKEN.sub(r"\1…", record.getMessage()), None
    return True
