"""The machine's time zone reaches new shops, although Django sets TZ to UTC."""

import os
import subprocess
import sys

THROUGH_UP = """
import subprocess, django
django.setup()
from console.embedded.stack import _command
script = "from console.forms import ShopForm; print(ShopForm().fields['time_zone'].initial)"
child = _command("x", "shell", "-v0", "-c", script)
subprocess.run(child.command, env=child.environment, check=True)
"""


def test_tz_reaches_the_processes_that_up_starts(tmp_path):
    environment = {
        **os.environ,
        "TZ": "Asia/Ho_Chi_Minh",
        "KEEPWORD_HOME": str(tmp_path),
        "DJANGO_SETTINGS_MODULE": "console.settings",
    }

    printed = subprocess.check_output([sys.executable, "-c", THROUGH_UP], env=environment, text=True)

    assert printed == "Asia/Ho_Chi_Minh\n"
