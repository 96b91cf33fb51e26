import os
import stat

import pytest

from reports.files.atomic import write_atomically, write_together


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_link_and_the_mode_of_its_file_are_kept(tmp_path, mode):
    (tmp_path / "store").mkdir()
    real, link = tmp_path / "store" / "real.json", tmp_path / "link.json"
    real.write_text("old")
    real.chmod(mode)
    link.symlink_to("store/real.json")
    write_atomically(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", mode)
    assert {path.name for path in tmp_path.rglob("*")} == {"store", "real.json", "link.json"}


def test_a_link_to_a_file_that_is_yet_to_be_made(tmp_path):
    (link := tmp_path / "link").symlink_to("later")
    write_atomically(link, "new")
    assert (link.is_symlink(), (tmp_path / "later").read_text()) == (True, "new")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, "new")
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)


def test_one_failure_replaces_no_file(tmp_path):
    (old := tmp_path / "old").write_text("old")
    with pytest.raises(OSError, match="old"):
        write_together({old: "new", old / "below": "new"})
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "old")]
