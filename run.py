"""Runs crossjudge from this checkout. It needs only Python 3.11 or later, and git.

python3 run.py                     the demo
python3 run.py ARGUMENTS...        crossjudge ARGUMENTS..., in the current directory
python3 run.py extras              adds every extra: figures, service, mcp, postgres, signing
python3 run.py test [ARGUMENTS]    the tests; the arguments go to pytest
python3 run.py bench [NAMES]       the benchmarks

The first run installs the pinned dependencies in .venv, beside this file.
"""

# Python 3.6 must be able to parse this file, or it could not say that it is too old.
import contextlib
import hashlib
import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

# Exit 1 would mean "blocked".
OUR_FAULT, INTERRUPTED = 4, 130
WINDOWS = os.name == "nt"
# The development requirements hold every extra.
NEED_EXTRAS = ("extras", "test", "bench", "serve", "worker", "mcp", "render")

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = PROGRAMS / ("python.exe" if WINDOWS else "python")
# The lock also marks the folder as ours to empty.
LOCK = VENV / "run.py.lock"
# Present only while the environment is whole.
STAMP = VENV / "run.py.installed"


class SetupError(Exception):
    pass


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        raise SetupError(
            f"crossjudge needs Python 3.11 or later, and this is {sys.version.split()[0]}."
            " Run this file with a newer one."
        )
    command, *rest = arguments or ["demo"]
    ensure_installed("dev" if command in NEED_EXTRAS else "runtime")
    if command == "extras":
        say("Every extra is installed.")
        return 0
    if command == "test":
        return run_in_checkout("pytest", "-n", "auto", "--dist", "loadgroup", *rest)
    if command == "bench":
        return run_in_checkout("benchmarks", *rest)
    os.environ["CROSSJUDGE_PROGRAM"] = invocation()
    # -I keeps the caller's directory and PYTHONPATH, which may hold the change under review,
    # off the import path.
    return become_python("-I", "-m", "crossjudge", command, *rest)


def run_in_checkout(module, *arguments):
    os.chdir(ROOT)
    os.environ["PATH"] = os.pathsep.join([str(PROGRAMS), *os.get_exec_path()])
    return become_python("-m", module, *arguments)


def become_python(*arguments):
    command = [str(PYTHON), *arguments]
    if not WINDOWS:
        os.execv(PYTHON, command)
    # Windows has no real exec. Its console sends Ctrl-C to the child too, which decides.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def invocation():
    python = Path(sys.executable)
    on_path = shutil.which(python.name)
    words = [python.name if on_path and python.samefile(on_path) else str(python), sys.argv[0]]
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def ensure_installed(group):
    if is_installed(group):
        return
    with setup_lock() as lock:
        # Another run may have done it while we waited.
        if not is_installed(group):
            install(group, lock)


def is_installed(group):
    try:
        stamps = STAMP.read_text().split()
    except OSError:
        return False
    has_programs = PYTHON.exists() and any(PROGRAMS.glob("crossjudge*"))
    return has_programs and fingerprint(group) in stamps


def fingerprint(group):
    """A virtual environment survives neither a move nor another version of Python."""
    place = repr((ROOT, sys.platform, sys.version_info[:2])).encode()
    return hashlib.sha256(place + requirements(group).read_bytes()).hexdigest()


def requirements(group):
    return ROOT / "requirements" / f"{group}.txt"


def install(group, lock):
    def run(doing, python, *arguments):
        code = subprocess.call(
            [str(python), "-I", "-m", *map(str, arguments)],
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            # If we are killed, the lock lasts until pip is gone too.
            pass_fds=() if WINDOWS else (lock.fileno(),),
        )
        if code:
            raise SetupError(f"{doing} failed; the reason is above. The next run starts afresh.")

    if not all(map(importlib.util.find_spec, ("venv", "ensurepip"))):
        raise SetupError(
            "this Python lacks the venv or ensurepip module. On Debian or Ubuntu, run:"
            f" apt install python3.{sys.version_info.minor}-venv"
        )
    say(f"Installing requirements/{group}.txt in {VENV}. This takes a minute or two, once.")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The development tools go on top of a whole environment; anything else starts from nothing.
    is_addition = is_installed("runtime") and STAMP.read_text().split() == [fingerprint("runtime")]
    stamps = sorted({fingerprint("runtime"), fingerprint(group)})
    STAMP.unlink(missing_ok=True)
    if not is_addition:
        empty_venv()
        run("Creating the environment", sys.executable, "venv", VENV)
    pip = [PYTHON, "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input"]
    pinned = ["--no-compile", "--no-deps", "--require-hashes", "-r", requirements(group)]
    run("Installing the dependencies", *pip, *pinned)
    # Without bytecode, LiteLLM takes twice as long to load. pip would compile on one core, and
    # like pip we pass over a file that does not compile.
    subprocess.call([str(PYTHON), "-I", "-W", "ignore", "-m", "compileall", "-qq", "-j0", VENV])
    # Build isolation would fetch a build backend that no hash pins.
    run("Installing crossjudge", *pip, "--no-deps", "--no-build-isolation", "--editable", ".")
    STAMP.write_text("\n".join(stamps))


def empty_venv():
    for entry in set(VENV.iterdir()) - {LOCK}:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


@contextlib.contextmanager
def setup_lock():
    VENV.mkdir(exist_ok=True)
    if any(VENV.iterdir()) and not LOCK.exists():
        raise SetupError(f"{VENV} was not made by this script. Move it away, or delete it.")
    with LOCK.open("a") as lock:
        if not try_lock(lock):
            say("Waiting for another run to finish setting up.")
            while not try_lock(lock):
                time.sleep(0.2)
        yield lock


def try_lock(file):
    try:
        if WINDOWS:
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def say(text):
    with contextlib.suppress(OSError):
        print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        say(f"error: {error}" if isinstance(error, SetupError) else f"error: set-up: {error}")
        sys.exit(OUR_FAULT)
