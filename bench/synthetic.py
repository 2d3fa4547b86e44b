"""Writes a results folder of made-up trials: python -m bench.synthetic FOLDER CELLS ROUNDS

It is a program because a child's peak memory starts from its parent's.
"""

import sys
from pathlib import Path

from cryptbench.results.folder import ResultsFolder
from tests.report import runs

if __name__ == "__main__":
    folder = ResultsFolder.create(Path(sys.argv[1]))
    folder.write_manifest(runs.manifest())
    folder.append(runs.large_matrix(int(sys.argv[3]), cells=int(sys.argv[2])))
