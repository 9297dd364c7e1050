"""Kills a real process before each change that it makes on disk, one after another."""

import signal
from itertools import count

import pytest

from gateway.tables.cleanup import list_backups, repair, undo
from tests.support.children import die_before_step, exit_status
from tests.support.tables import FIRST, SECOND, HudiTable, age, plain_table, tree


def hudi_table(folder):
    table = HudiTable(folder, version=6)
    table.commit(FIRST)
    for partition in ("", "city=oslo", "city=rome"):
        table.file(SECOND, partition=partition)
    age(folder)
    return folder


def killed(step, function, *arguments):
    status = exit_status(die_before_step, step, function, *arguments)
    assert status in (0, -signal.SIGKILL)
    return status != 0


@pytest.mark.parametrize("build", [plain_table, hudi_table])
def test_undo_restores_everything_wherever_a_repair_died(roots, lake, build):
    held_at_death = set()
    for step in count():
        folder = build(lake / str(step))
        before = tree(folder)
        if not killed(step, repair, roots, folder):
            break
        for backup in list_backups(roots, folder):
            held_at_death.add(sum(file.moved for file in backup.files))
            assert undo(roots, folder, backup.backup).undone_at
        assert tree(folder) == before
        assert sum(file.moved for file in repair(roots, folder).files) == 3
    assert held_at_death == {0, 1, 2, 3}


def test_a_second_undo_finishes_wherever_the_first_died(roots, lake):
    for step in count():
        folder = plain_table(lake / str(step))
        before, backup = tree(folder), repair(roots, folder).backup
        if not killed(step, undo, roots, folder, backup):
            break
        undone = undo(roots, folder, backup)
        assert undone.undone_at
        assert not any(file.moved for file in undone.files)
        assert tree(folder) == before
    assert step > 6
