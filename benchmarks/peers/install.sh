#!/usr/bin/env bash
# Make the peers' own environment in .peers. KenLM's programs are compiled from its source package, which needs
# cmake and Debian's libboost-{program-options,system,thread,test}-dev, zlib1g-dev, libbz2-dev and liblzma-dev.
set -euo pipefail
cd "$(dirname "$0")/../.."
python3 -m venv .peers
.peers/bin/pip install --quiet setuptools wheel
for list in benchmarks/peers/*.txt; do .peers/bin/pip install --quiet -r "$list"; done

if [ ! -x .peers/bin/lmplz ]; then
  source=$(mktemp -d)
  .peers/bin/pip download --quiet --no-deps --no-build-isolation --no-binary kenlm kenlm -d "$source"
  tar -xf "$source"/kenlm-*.tar.gz -C "$source" --strip-components 1
  cmake -S "$source" -B "$source/build" -DCMAKE_BUILD_TYPE=Release
  cmake --build "$source/build" --parallel 2 --target lmplz build_binary
  cp "$source"/build/bin/{lmplz,build_binary} .peers/bin/
fi
