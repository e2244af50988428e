"""The first process of a sandbox that runs one job after another.

It has the jobs' uid and no privileges. As the first process of its PID namespace it ignores their signals, and it
forbids them to trace it. Each request on standard input is a line with its length, and then words that end in NUL: the
job's number, its input, the pipes for its output and its errors, a count, so many arguments, and its variables. The
answer is a line on standard output, once the job's processes are all gone.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import sys

# From _signal, since importing signal takes as long as three short jobs.
from _signal import SIG_DFL, SIGINT, SIGKILL, SIGPIPE, SIGXFSZ, signal

PR_SET_DUMPABLE = 4
# A file that names the running job's program. The agent reads it only when it needs to, and so is not woken for it.
STARTED = 3
INHERITED = [STARTED, 4, 5]
SYSTEM_V = ["/proc/sysvipc/sem", "/proc/sysvipc/msg", "/proc/sysvipc/shm"]
MESSAGE_QUEUES = "/dev/mqueue"
KEY_USERS = "/proc/key-users"
FS_IOC_GETFLAGS = 0x80086601

NAME_IN_COMPLAINTS, JOB_FOLDER, TEMP_FOLDER, WAITING_FOR_FILTERS = sys.argv[1:]


def main() -> None:
    protect_self()
    tables = [os.open(path, os.O_RDONLY) for path in SYSTEM_V if os.path.exists(path)]
    limits = os.open("/proc/self/limits", os.O_RDONLY)
    key_users = os.open(KEY_USERS if os.path.exists(KEY_USERS) else os.devnull, os.O_RDONLY)
    first_settings = None
    requests = sys.stdin.buffer
    os.write(1, b"ready\n")
    for length in requests:
        # There are no folders until the first job comes.
        first_settings = first_settings or inherited_settings(limits)
        outcome = run(requests.read(int(length)).split(b"\0")[:-1])
        is_unclean = has_lasting_marks(tables) or holds_keys(key_users) or inherited_settings(limits) != first_settings
        os.write(1, f"{outcome} {'unclean' if is_unclean else 'clean'}\n".encode())


def protect_self() -> None:
    if ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, ctypes.c_ulong(0)) != 0:
        sys.exit("prctl has failed")
    signal(SIGINT, SIG_DFL)
    for descriptor in INHERITED:
        os.set_inheritable(descriptor, False)


def run(words: list[bytes]) -> str:
    number, stdin, stdout, stderr, count, *rest = words
    arguments = rest[: int(count)]
    variables = {name: value for name, _, value in (each.partition(b"=") for each in rest[int(count) :])}
    os.chdir(JOB_FOLDER)
    # Opened afresh, so that a job does not find them as the one before has set them.
    streams = [
        os.open(stdin, os.O_RDONLY),
        *(os.open(b"/proc/self/fd/" + pipe, os.O_WRONLY) for pipe in [stdout, stderr]),
    ]
    try:
        program = start(arguments, variables, streams)
    except OSError as error:
        return refusal(error, arguments[0], streams[2])
    finally:
        for descriptor in streams:
            os.close(descriptor)
    os.pwrite(STARTED, b"%s %d\n" % (number, program), 0)
    status = wait_for(program)
    end_leftovers(program)
    return f"signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else f"code {os.WEXITSTATUS(status)}"


def start(arguments: list[bytes], variables: dict[bytes, bytes], streams: list[int]) -> int:
    """As a shell's `exec` does, in a session of its own."""
    path = find(arguments[0], variables.get(b"PATH", b""))
    try:
        return spawn(path, arguments, variables, streams)
    except OSError as error:
        if error.errno != errno.ENOEXEC or is_binary(path):
            raise
        return spawn(b"/bin/sh", [b"/bin/sh", path, *arguments[1:]], variables, streams)


def spawn(path: bytes, arguments: list[bytes], variables: dict[bytes, bytes], streams: list[int]) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in enumerate(streams)]
    return os.posix_spawn(path, arguments, variables, file_actions=actions, setsid=True, setsigdef=[SIGPIPE, SIGXFSZ])


def find(name: bytes, folders: bytes) -> bytes:
    if b"/" in name:
        return name
    files = [path for folder in folders.split(b":") if os.path.isfile(path := os.path.join(folder, name))]
    if not files:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    return next((path for path in files if os.access(path, os.X_OK)), files[0])


def is_binary(path: bytes) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.readline(128)


def refusal(error: OSError, name: bytes, stderr: int) -> str:
    if error.errno == errno.E2BIG:
        return "too-long 0"
    os.write(stderr, os.fsencode(f"{NAME_IN_COMPLAINTS}: {os.fsdecode(name)}: {error.strerror}\n"))
    return "code 127" if error.errno == errno.ENOENT else "code 126"


def wait_for(program: int) -> int:
    """Every orphan becomes a child of this process."""
    pid, status = os.wait()
    while pid != program:
        pid, status = os.wait()
    return status


def end_leftovers(group: int) -> None:
    """When this process has no child, the job has no process."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0] != 0:
            pass
        wait_for(os.posix_spawn("/bin/sh", ["sh", "-c", WAITING_FOR_FILTERS], {"group": str(group)}))
        while True:
            os.kill(-1, SIGKILL)
            os.wait()
    except (ChildProcessError, ProcessLookupError):
        pass


def inherited_settings(limits: int) -> list[object]:
    """A job may change this process's resource limits and cores, as with `taskset -p` on its parent."""
    return [os.pread(limits, 4096, 0), os.sched_getaffinity(0), flags_of(JOB_FOLDER), flags_of(TEMP_FOLDER)]


def flags_of(folder: str) -> bytes | None:
    """Those that `chattr` sets, which a folder's new files take over."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            return fcntl.ioctl(descriptor, FS_IOC_GETFLAGS, bytes(8))
        finally:
            os.close(descriptor)
    except OSError:
        return None


def holds_keys(key_users: int) -> bool:
    return b"%d:" % os.getuid() in os.pread(key_users, 65536, 0).split()


def has_lasting_marks(tables: list[int]) -> bool:
    """These outlast processes and files, so the next job gets a new sandbox and new folders."""
    has_ipc_objects = any(os.pread(table, 1024, 0).count(b"\n") > 1 for table in tables) or os.listdir(MESSAGE_QUEUES)
    return bool(has_ipc_objects) or any(map(has_attributes, [JOB_FOLDER, TEMP_FOLDER]))


def has_attributes(folder: str) -> bool:
    """Such as a default access list. Those of SELinux are not the job's doing."""
    try:
        return any(not name.startswith("security.") for name in os.listxattr(folder))
    except OSError as error:
        return error.errno != errno.ENOTSUP


main()
