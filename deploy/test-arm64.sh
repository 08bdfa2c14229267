#!/usr/bin/env bash
# Builds the kernels for arm64, runs the engine's tests on Bookworm's own Python and numpy under QEMU, and compares
# the answers with this computer's. Emulated timings say nothing about a Pi.
# Needs root on x86-64 Bookworm, a checkout set up by `make test`, and the packages debootstrap, qemu-user-static,
# gcc-aarch64-linux-gnu and libc6-dev-arm64-cross. Usage: deploy/test-arm64.sh FOLDER [PYTEST_ARGUMENT...]
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(realpath -m "${1:?give a folder to work in}")
shift
root=$work/root site=$work/site source=$work/source
native=$checkout/.venv/bin/python

if [[ ! -e $work/ready ]]; then
  debootstrap --arch=arm64 --foreign --variant=minbase --include=python3,python3-numpy,libpython3-dev \
    bookworm "$root" >/dev/null
  # Unpacked, not configured: that would need the kernel to start arm64 programs by itself.
  for package in "$root"/var/cache/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
  done
  "$native" -m pip install --quiet --no-warn-conflicts --target "$site" --only-binary=:all: --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --constraint "$checkout/constraints-oldest.txt" \
    click hypothesis msgspec opencv-python-headless paho-mqtt pillow platformdirs psutil pytest pytest-timeout tqdm
  rm -r "$site"/numpy*
  touch "$work/ready"
fi

echo "== Compiling for arm64"
mkdir -p "$source" "$work/config"
git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -c | tar -C "$source" -x
ln -sfn "$checkout/../shared" "$work/shared"
cp "$root"/usr/lib/python3.11/_sysconfigdata__aarch64-linux-gnu.py "$work/config/"
cd "$source"
PYTHONPATH=$work/config _PYTHON_SYSCONFIGDATA_NAME=_sysconfigdata__aarch64-linux-gnu _PYTHON_HOST_PLATFORM=linux-aarch64 \
  CPPFLAGS="-I$root/usr/include/python3.11 -idirafter $root/usr/include" \
  "$native" setup.py --quiet build --build-lib "$site" >"$work/build.log"

libraries=$root/usr/lib/aarch64-linux-gnu
emulated=(env PYTHONPATH="$site" qemu-aarch64-static -L "$root" -E "LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack"
  "$root/usr/bin/python3")

echo "== Comparing answers"
"$native" -m tests.answers write "$work/answers"
"${emulated[@]}" -m tests.answers compare "$work/answers"

echo "== Running the engine's tests"
rm "$work/shared" # so that those on real footage and the neural models skip: emulated, they take hours
# Two tests of what gets imported start another Python, which an emulated one cannot do.
"${emulated[@]}" -m pytest --quiet --timeout 3600 -k 'not nor_opencv and not opencv_is_not_imported' "${@:-tests/engine}"
