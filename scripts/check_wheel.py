"""Builds the wheel, and checks that it holds every file of the packages and runs outside the checkout."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

with TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, "."], check=True)
    (wheel,) = Path(folder).glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", "gateway", "graph_store"], text=True).splitlines()
    with ZipFile(wheel) as archive:
        if missing := set(tracked).difference(archive.namelist()):
            sys.exit(f"The wheel lacks {', '.join(sorted(missing))}.")
        archive.extractall(folder)
    subprocess.run(
        [sys.executable, "-m", "gateway", "--help"], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    print(f"{wheel.name} is whole.")
