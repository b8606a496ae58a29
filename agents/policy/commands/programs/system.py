"""Programs that manage the machine, and those that never run."""

from collections.abc import Iterator, Sequence

from agents.base.container_paths import WORKSPACE
from agents.policy.commands import paths
from agents.policy.commands.effects import CHANGES, Access, Analyser, Concern, Effect, UsesPath
from agents.policy.commands.usage import PLAIN, TEXT, Usage
from agents.policy.commands.verdicts import Rule
from console.text import N_

_POWER = Concern("shuts down or restarts the machine", Rule.HARD_BLOCK)
_DISKS = Concern("formats, partitions or wipes a disk", Rule.HARD_BLOCK)
_POWER_STATES = (
    "reboot soft-reboot poweroff halt shutdown kexec suspend hibernate hybrid-sleep suspend-then-hibernate "
    "rescue emergency runlevel0 runlevel6 ctrl-alt-del"
)
_SERVICES = Usage(
    text="-t -p -n --type --state --property --lines",
    flags="-a -l -q --user --all --failed --quiet --no-*",
    subcommands={
        "status show cat is-active is-enabled is-failed list-units list-unit-files list-timers": TEXT,
        "*": Usage(risk=CHANGES),
    },
)


def _systemctl(argv: Sequence[str]) -> Iterator[Effect]:
    effects = list(_SERVICES(argv))
    if effects and any(word.removesuffix(".target") in _POWER_STATES.split() for word in argv):
        yield _POWER
    yield from effects


def _dd(argv: Sequence[str]) -> Iterator[Effect]:
    for key, _, path in (word.partition("=") for word in argv):
        if key == "of":
            yield UsesPath(path, Access.WRITE)
        elif key == "if":
            yield UsesPath(path)
            if paths.DEVICE.fullmatch(paths.resolve(path, WORKSPACE)):
                yield Concern("works directly on a device", Rule.HARD_BLOCK)


BLOCKED: dict[str, Analyser] = {
    "shutdown reboot halt poweroff init telinit kexec fastboot fasthalt": lambda _: [_POWER],
    "mkfs newfs mke2fs mkdosfs mkntfs mkexfatfs mkswap fdisk sfdisk cfdisk gdisk sgdisk cgdisk parted "
    "wipefs blkdiscard badblocks hdparm cryptsetup mdadm diskutil pvcreate pvremove vgremove lvremove": (
        lambda _: [_DISKS]
    ),
}
PROGRAMS: dict[str, Analyser] = {
    "systemctl loginctl": _systemctl,
    "dd": _dd,
    "kill pkill killall": Usage(risk=N_("stops processes"), unless="-l -0", operands="text"),
    "mount umount swapon swapoff sysctl modprobe insmod rmmod iptables nft ufw service passwd chpasswd "
    "useradd userdel usermod groupadd groupdel at batch": Usage(risk=CHANGES),
    "crontab": Usage(risk=CHANGES, unless="-l"),
    "date": Usage(text="-d --date -I=", read="-f -r", risky={"-s --set": CHANGES}, operands="text"),
    "ps pgrep top free uptime uname hostname whoami id groups nproc cal printenv which type man": TEXT,
    "df lsof lsblk": PLAIN,
}
