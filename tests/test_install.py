import subprocess
import sys


def test_plain_folders_in_the_working_directory_do_not_hide_the_installed_packages(tmp_path):
    for name in ("theory", "numerics", "training", "reports"):
        (tmp_path / name).mkdir()
    script = "from theory import merge_kernels; from numerics import fit; from training import load_images; "
    script += "from reports import claim"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
