#!/usr/bin/env bash
# Runs pytest with Python and wheels for 64-bit ARM Linux, under QEMU, and with the oldest torch that Hornbook takes.
#
#   tests/arm/qemu.sh [PYTEST'S ARGUMENTS]
#
# It needs Linux, micromamba, and Debian's packages qemu-user-static and libc6-arm64-cross.
# All that it installs is kept in .arm, or in the folder that HORNBOOK_ARM names.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$(realpath -m "${HORNBOOK_ARM:-.arm}")
python_version=$(python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
library=$home/arm/lib/python$python_version

export QEMU_LD_PREFIX=${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}
export QEMU_CPU=max,sve=off,sme=off,pauth=off          # Apple's M1 has no SVE, and signed pointers are slow to emulate
export NUMBA_CPU_NAME=apple-m1 NUMBA_CPU_FEATURES=     # numba would go by the description of the real processor
export NUMBA_CACHE_DIR=$home/numba PYTHONPATH=$PWD/src # PYTHONPATH puts the source before its installed copy

install_python() {
  for program in qemu-aarch64-static micromamba; do
    command -v "$program" >/dev/null || { echo "Install $program first. See the top of $0." >&2; exit 1; }
  done
  micromamba create --yes --quiet --prefix "$home/arm" --platform linux-aarch64 --channel conda-forge --no-pyc \
    "python=$python_version"
  python3 -m venv "$home/tools"
  "$home/tools/bin/pip" install --quiet uv
}

install_packages() {
  "$home/tools/bin/uv" pip install --quiet --target "$library/site-packages" --reinstall-package hornbook \
    --python-platform aarch64-manylinux_2_36 --python-version "$python_version" \
    "hornbook @ ." "torch==2.9.*" hypothesis pytest
  python3 -m compileall -qq -x /tests/ "$library" || true # far quicker than under emulation. Some files are templates
  cp pyproject.toml "$home/installed.toml"
}

[ -x "$home/tools/bin/uv" ] || install_python
cmp -s pyproject.toml "$home/installed.toml" || install_packages
qemu-aarch64-static "$home/arm/bin/python" -m pytest -p no:cacheprovider "$@"
