"""Child processes for the tests of table files, forked from one that has loaded only the code under test."""

import multiprocessing
import os
import signal
import sys

from gateway.tables.iceberg import read_snapshots


def exit_status(function, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["gateway.tables.cleanup", __name__, "pytest"])
    process = context.Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def read_without_pyarrow(roots, path, highest_id):
    assert "pyarrow" not in sys.modules
    sys.modules["pyarrow"] = None
    assert read_snapshots(roots, path).snapshots[0].statistics.columns[0].upper_bound == highest_id


def die_before_step(step, function, *arguments):
    """Runs the function, and gets SIGKILL just before its `step`th change on disk."""
    steps = iter(range(step))

    def count(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        makes = event == "os.mkdir" and not os.access(details[0], os.F_OK, dir_fd=details[2])
        changes = writes or makes or event in ("os.rename", "os.link", "os.remove", "fcntl.flock")
        if changes and next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    function(*arguments)
