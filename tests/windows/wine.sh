#!/usr/bin/env bash
# Runs pytest with Windows' own Python and wheels, under Wine, as a user of Chinese Windows whose name is 张三.
#
#   tests/windows/wine.sh [PYTEST'S ARGUMENTS]
#
# It needs x86-64 Linux, micromamba, and Debian's packages wine, wine64 and gcc-mingw-w64-x86-64-win32.
# All that it installs is kept in .wine, or in the folder that HORNBOOK_WINE names.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$(realpath -m "${HORNBOOK_WINE:-.wine}")
windows=$home/windows
packages=$windows/Lib/site-packages
python_version=3.12
compiler=x86_64-w64-mingw32-gcc

export WINEPREFIX=$home/prefix WINEDEBUG=-all
export WINEDLLOVERRIDES=ucrtbase=n,b # Wine's own C runtime lacks functions that NumPy calls
export KMP_AFFINITY=disabled         # and it cannot tell torch's OpenMP how the cores are laid out

install_python() {
  for program in wine micromamba "$compiler"; do
    command -v "$program" >/dev/null || { echo "Install $program first. See the top of $0." >&2; exit 1; }
  done
  micromamba create --yes --quiet --prefix "$windows" --platform win-64 --channel conda-forge \
    "python=$python_version" vc14_runtime
  python3 -m venv "$home/tools"
  "$home/tools/bin/pip" install --quiet uv
  rm "$windows/DLLs/_wmi.pyd" # its query ends the process under Wine 8, and `platform` can do without it
  "$compiler" -shared -o "$windows/bcryptprimitives.dll" tests/windows/process_prng.c -ladvapi32
  wine winecfg -v win10
}

install_packages() {
  local extras=chess,onnx,opencv,video
  "$home/tools/bin/uv" pip install --quiet --target "$packages" --reinstall-package hornbook \
    --python-platform x86_64-pc-windows-msvc --python-version "$python_version" \
    "hornbook[$extras] @ ." hypothesis pytest requests xlsxwriter
  cp pyproject.toml "$home/installed.toml"
}

mkdir -p "$home/locales"
[ -f "$WINEPREFIX/system.reg" ] || install_python
cmp -s pyproject.toml "$home/installed.toml" || install_packages
ln -sfn windows "$home/张三"
ln -sfn /usr/lib/locale/C.utf8 "$home/locales/zh_CN.UTF-8" # Wine takes its code page and language from this name

# PYTHONPATH puts the source before its installed copy. Wine 8 needs pipes for the streams.
: | env LOCPATH="$home/locales" LC_ALL=zh_CN.UTF-8 PYTHONIOENCODING=utf-8 PYTHONPATH="Z:$PWD/src" \
  wine "$home/张三/python.exe" -m pytest -p no:cacheprovider "$@" 2>&1 | cat
