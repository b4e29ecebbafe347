# shellcheck shell=bash
# What the other scripts share: messages, and installing what is missing.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$1" >&2
  shift
  [ $# -eq 0 ] || printf '%s\n' "$@" >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "this step needs root, and there is no sudo. As root, run:" "  $*"
  fi
}

is_installed() {
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

is_offered() {
  [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

# One source that cannot be reached need not stop an install from the others.
update_package_lists() {
  as_root apt-get update -qq || say "Some package lists could not be updated"
}

install_packages() {
  if ! have apt-get; then
    say "This is not Debian or Ubuntu, so taking these as installed: $*"
    return
  fi
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  say "Installing ${missing[*]}"
  update_package_lists
  for package in "${missing[@]}"; do
    if is_offered "$package"; then
      continue
    elif [[ $package == *22* ]]; then
      die "this distribution does not offer $package." \
        "Add the LLVM project's APT repository: get llvm.sh from the page" \
        "\"LLVM Debian/Ubuntu packages\", run 'sudo bash llvm.sh 22', and then" \
        "run this script again. Debian 12 has LLVM 22 in its own updates."
    fi
    die "this distribution does not offer $package." \
      "On Ubuntu it needs release 24.04 or later and the universe component:" \
      "run 'sudo add-apt-repository universe', and then this script again."
  done
  # Two versions of libomp-dev cannot be installed together.
  local install=(apt-get install --no-install-recommends "${missing[@]}") lost
  lost=$("${install[@]}" --simulate | awk '$1 == "Remv" { printf " %s", $2 }')
  [ -z "$lost" ] || say "These conflict with them and will be removed:$lost"
  as_root env DEBIAN_FRONTEND=noninteractive "${install[@]}" -y -qq >&2
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local prefix=$1 log
  shift
  say "Installing $* from conda-forge into ${prefix#"$root"/}"
  rm -rf "$prefix"
  log=$(micromamba create -y -p "$prefix" --override-channels -c conda-forge \
    "$@" 2>&1) || die "micromamba could not install $*:" "$log"
}

has_cuda_headers() { [ -f "$1/include/cuda_runtime_api.h" ]; }

# Prints the toolkit that memshift itself would find, if there is one.
installed_cuda() {
  local named=${CUDA_PATH:-${CUDA_HOME:-}} nvcc='' place folder
  have nvcc && nvcc=$(dirname "$(realpath "$(command -v nvcc)")")/..
  local places=(${nvcc:+"$nvcc"} /usr/local/cuda /usr)
  [ -z "$named" ] || places=("$named")
  for place in "${places[@]}"; do
    for folder in "$place" "$place"/targets/*-linux; do
      if has_cuda_headers "$folder"; then
        realpath "$folder"
        return
      fi
    done
  done
  [ -z "$named" ] ||
    die "there is no CUDA toolkit in '$named'." \
      "Correct CUDA_PATH or CUDA_HOME, or unset them."
}

# Exports CUDA_PATH. With MEMSHIFT_IGNORE_TOOLKIT=1, an installed toolkit is
# passed over, as on a machine that has none.
use_cuda_headers() {
  local found=
  [ "${MEMSHIFT_IGNORE_TOOLKIT:-0}" = 1 ] || found=$(installed_cuda)
  if [ -z "$found" ]; then
    found=$build/cuda
    if ! has_cuda_headers "$found"; then
      say "No CUDA toolkit to use; its headers are all that memshift needs"
      "$root/scripts/fetch-headers" "$found"
    fi
  fi
  export CUDA_PATH=$found
}

# install_cuda_release VERSION PACKAGE-WITH-CRT
# Fills build/cuda-VERSION with that release's headers, and nothing else.
install_cuda_release() {
  local version=$1 into=$build/cuda-$1 staging=$build/cuda-download
  local package packages=()
  has_cuda_headers "$into" && return
  if ! have micromamba; then
    say "Without micromamba, nothing is compiled against CUDA $version"
    return
  fi
  for package in cuda-cudart-dev cuda-cccl "$2"; do
    packages+=("${package}_linux-$(uname -m | sed s/x86_//)=$version")
  done
  conda_install "$staging" --no-deps "${packages[@]}"
  mkdir -p "$staging/toolkit/bin"
  cp -RL "$staging"/targets/*-linux/include "$staging/toolkit/include"
  rm -rf "$into"
  mv "$staging/toolkit" "$into"
  rm -rf "$staging"
}

# The signatures of hints differ between these two, so tests compile with both.
install_cuda_releases() {
  install_cuda_release 12.1 cuda-nvcc-dev
  install_cuda_release 13.0 cuda-crt-dev
}

# unpack_archive FILE-OR-URL FOLDER
# The folder appears last, so an unpacking that is cut short is done again.
unpack_archive() {
  local archive=$1 into=$2 staging
  mkdir -p "$(dirname "$into")"
  staging=$(mktemp -d "$into.XXXXXX")
  if [[ $archive == *://* ]]; then
    archive=$staging/archive.tar.gz
    curl --fail --silent --show-error --location --output "$archive" "$1" ||
      die "cannot download '$1'."
  fi
  mkdir "$staging/root"
  if ! tar -xf "$archive" --strip-components=1 -C "$staging/root" ||
    [ ! -x "$staging/root/bin/memshift" ]; then
    rm -rf "$staging"
    die "'$1' is not memshift's archive; name the .tar.gz of scripts/package."
  fi
  rm -rf "$into"
  mv "$staging/root" "$into"
  rm -rf "$staging"
}

# Installs what a build needs, and leaves build/compile_commands.json.
configure() {
  install_packages clang-22 libclang-22-dev libclang-cpp22-dev llvm-22-dev \
    lld-22 g++ cmake ninja-build
  use_cuda_headers
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DMEMSHIFT_WERROR=ON >/dev/null
}

install_test_packages() {
  install_packages llvm-22-tools python3 libgtest-dev libamdhip64-dev \
    rocm-device-libs libomp-22-dev clang-tools-22 git patch \
    libzstd-dev zlib1g-dev \
    bear dpkg-dev file make pre-commit strace
}
