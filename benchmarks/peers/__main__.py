"""Race the reference library against its peers.

pip install -e ".[benchmark]"
python -m benchmarks.peers [MODULE ...]
"""

import sys

from benchmarks.peers.runner import main

sys.exit(not main(sys.argv[1:]))
