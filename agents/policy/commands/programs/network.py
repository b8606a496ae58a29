"""Programs that talk to other machines. Fetching is allowed; sending or saving asks first."""

import re
from collections.abc import Iterator

from agents.policy.commands.effects import (
    INLINE,
    OVERWRITES,
    REMOTE,
    Access,
    Analyser,
    Concern,
    Effect,
    UsesPath,
)
from agents.policy.commands.usage import TEXT, Arguments, Usage
from agents.policy.commands.verdicts import Rule
from console.text import N_

_DATA = "-d --data --data-ascii --data-binary --data-raw --data-urlencode"
_BODY = "-F --form --form-string --json"
_MAY_NAME_A_FILE = f"{_DATA} {_BODY} -H -w --header --proxy-header --write-out --url-query --variable"


def _curl(arguments: Arguments) -> Iterator[Effect]:
    if any(method.upper() not in ("GET", "HEAD", "OPTIONS") for method in arguments.values("-X --request")):
        yield Concern(REMOTE)
    data = arguments.values(_DATA) or [name for name, _ in arguments.options if name.startswith("--data")]
    if data and not arguments.has("-G --get"):
        yield Concern(REMOTE)
    for name, value in arguments.options:
        if name in _MAY_NAME_A_FILE.split() and name not in ("--data-raw", "--form-string") and value:
            before = r"[^=]*=[@<]" if name in ("-F", "--form") else r"[\w-]*@"
            if found := re.match(rf'{before}"?([^;"]*)', value):
                yield from (Concern(REMOTE), UsesPath(found[1]))
    yield from (UsesPath(jar) for jar in arguments.values("-b --cookie") if "=" not in jar)
    for template in arguments.values("-w --write-out"):
        yield from (UsesPath(path, Access.WRITE) for path in re.findall(r"%output\{>*([^}]*)", template))
    for url in [*arguments.operands, *arguments.values("--url")]:
        yield from _url(url)


def _url(url: str) -> Iterator[Effect]:
    if re.match(r"(?i)[a-z]*[{\[][^/]*:/|[a-z]*\{|file:.*[{\[]", url):
        yield Concern("has a URL that curl would expand, so write it out", Rule.SYNTAX)
    elif re.match(r"(?i)file:|[/~]|\.\./", url):
        yield UsesPath(url)
    elif re.match(r"(?i)(?!https?:|ftps?:)[a-z]+://", url):
        yield Concern(REMOTE)


def _wget(arguments: Arguments) -> Iterator[Effect]:
    if not arguments.has("-O --output-document --spider"):
        yield Concern(OVERWRITES)


def _rsync(arguments: Arguments) -> Iterator[Effect]:
    if any(name.startswith("--del") for name, _ in arguments.options):
        yield from (UsesPath(path, Access.ERASE) for path in arguments.operands[-1:])


PROGRAMS: dict[str, Analyser] = {
    "curl": Usage(
        text=f"{_MAY_NAME_A_FILE} -X -A -e -u -U -m -x -r -C -y -Y -Q --request --url --user-agent "
        "--referer --user --max-time --connect-timeout --retry --proxy --range --resolve "
        "--request-target --quote -b --cookie --proto-default --oauth2-bearer --max-redirs",
        read="-E -K -T -z --cert --key --cacert --capath --config --upload-file --netrc-file "
        "--unix-socket --output-dir",
        write="-o -c -D --output --cookie-jar --dump-header --trace --trace-ascii --stderr --libcurl "
        "--etag-save --hsts --alt-svc",
        flags="--head --netrc",
        risky={
            "-O --remote-name --remote-name-all": OVERWRITES,
            f"{_BODY} -T -Q --upload-file --quote --mail-rcpt --expand-data --expand-json": REMOTE,
            "-K --config --proto-default --expand-url --expand-output": N_(
                "takes options that cannot be judged"
            ),
        },
        operands="text",
        also=_curl,
    ),
    "wget": Usage(
        text="-U -T -t --header --user-agent --post-data --method",
        read="-i -P --post-file --body-file",
        write="-O -o -a --output-document --output-file",
        code="-e --execute",
        risky={"--post-data --post-file --body-data --body-file --method": REMOTE},
        also=_wget,
    ),
    "rsync": Usage(
        text="--exclude --include --filter", run="-e --rsh --rsync-path", risk=OVERWRITES, also=_rsync
    ),
    "ssh": Usage(
        text="-p -l -o -L -R -D -J", read="-i -F", flags="-[AfnNqtTvC]", risk=REMOTE, operands="text script"
    ),
    "nc ncat netcat": Usage(run="-e -c --exec --sh-exec", risk=REMOTE, unless="-z"),
    "socat": Usage(risk=INLINE),
    "scp sftp ftp telnet http gh aws gcloud mail sendmail": Usage(risk=REMOTE),
    "ping dig nslookup host whois traceroute": TEXT,
}
