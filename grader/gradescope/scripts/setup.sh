#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
root=${AUTOGRADER:-/autograder}

find_python() {
    for python in python3.13 python3.12 python3.11 python3; do
        "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    return 1
}

# The default image has Python 3.10.
if ! find_python; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3.11 python3.11-venv libseccomp2
    find_python
fi

"$python" -m venv "$root/venv"
"$root/venv/bin/pip" install --quiet --no-cache-dir -r "$root/source/requirements.txt"
site=$("$root/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo "$root/source/lib" >"$site/statgrade.pth"

# Do now what would otherwise be done for every submission.
"$root/venv/bin/python" -m compileall -q "$root/source/lib"
"$root/venv/bin/python" -c 'import matplotlib.pyplot'
