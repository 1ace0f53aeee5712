# shellcheck shell=bash
# Installs and records the benchmark's workloads, into $work. Debian 12 or 13.
work=${work:?}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

install_missing() {
  dpkg -s "$@" &>/dev/null && return
  as_root apt-get update
  as_root apt-get install -y --no-install-recommends "$@"
}

install_packages() {
  local packages=(linux-perf debootstrap time hotspot valgrind python3-dbg libc6-dbg llvm-dev
    binutils-x86-64-linux-gnu-dbg libboost-thread-dev libboost-iostreams-dev
    libibverbs-dev librdmacm-dev heaptrack zstd clang-tidy-22 git make golang-go)
  command -v ld.gold >/dev/null || packages+=(binutils-gold)
  install_missing "${packages[@]}"
  # Only osdmaptool is needed, so Ceph is unpacked rather than installed.
  if [[ ! -d $work/ceph/root ]]; then
    mkdir -p "$work/ceph"
    (cd "$work/ceph" && apt-get download ceph-base ceph-base-dbg librados2 librados2-dbg &&
      for package in *.deb; do dpkg -x "$package" root; done)
  fi
}

# samply is optional: Debian does not package it.
install_samply() {
  if [[ ! -x $work/samply/bin/samply ]] && command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$work/samply" -c conda-forge samply
  fi
}

# Usage: unpack_peer PACKAGE SUITE [BASE_SUITE]
# The package and its libraries are only unpacked, and run here, where they see the recorded files.
unpack_peer() {
  local package=$1 suite=$2 base=${3:-} root=$work/newest/$1 file
  [[ -f $root/version ]] && return
  as_root debootstrap --download-only --variant=minbase --include="$package" \
    ${base:+"--extra-suites=$base"} "$suite" "$root.download" "" "${base:-$suite}" >/dev/null
  for file in "$root.download"/var/cache/apt/archives/*.deb; do dpkg -x "$file" "$root"; done
  dpkg-deb --field "$root.download/var/cache/apt/archives/${package}_"*.deb Version >"$root/version"
  as_root rm -r "$root.download"
}

install_newest_peers() {
  mkdir -p "$work/newest"
  unpack_peer linux-perf trixie-backports trixie
  unpack_peer hotspot unstable
}

# Usage: fetch_sources DIRECTORY PACKAGE...
# apt gets lists of its own, so that the system needs no deb-src lines.
fetch_sources() {
  local target=$1 lists=$work/apt
  shift
  mkdir -p "$lists"/{lists/partial,parts} "$target.partial"
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    'Origin: Debian' 'Identifier: Packages' | sort -u >"$lists/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$lists/sources.list" -o "Dir::Cache=$lists"
    -o "Dir::Etc::SourceParts=$lists/parts" -o "Dir::State::Lists=$lists/lists")
  "${apt[@]}" update
  (cd "$target.partial" && "${apt[@]}" source "$@" >/dev/null)
  mv "$target.partial" "$target"
}

fetch_programs_to_optimize() {
  install_missing clang-19 llvm-19 libclang-rt-19-dev cmake dpkg-dev
  [[ -d $work/pgo/sources ]] || fetch_sources "$work/pgo/sources" lua5.4 cmark nlohmann-json3
}

# The test suites of CPython and git, to be run under the built-in sampler.
fetch_test_suites() {
  local version
  version=$(/usr/bin/python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
  install_missing "libpython$version-testsuite" dpkg-dev make zlib1g-dev
  [[ -e $work/git ]] && return
  [[ -d $work/git-source ]] || fetch_sources "$work/git-source" git
  make -s -j "$(nproc)" -C "$work"/git-source/git-*/ CFLAGS=-O0 \
    NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_OPENSSL=1 NO_PERL=1 NO_TCLTK=1 >/dev/null
  ln -s "$work"/git-source/git-*/ "$work/git"
}

record() {
  local name=$1 copied=$2
  shift 2
  [[ -f $work/$name.data ]] && return
  perf record --quiet --no-buildid-cache -F 4000 --call-graph "dwarf,$copied" \
    -o "$work/$name.partial" -- "$@" >/dev/null
  mv "$work/$name.partial" "$work/$name.data"
}

record_workloads() {
  record cpython 8192 /usr/bin/python3 scripts/bench.d/workload.py 12

  # shellcheck disable=SC2016 # the inner shell expands these
  record gold 8192 bash -c 'while ((SECONDS < 12)); do
      ld.gold -shared -o "$0" --allow-multiple-definition "$(gcc -print-file-name=crtbeginS.o)" \
        --whole-archive "$1"/libLLVM*.a "$(gcc -print-file-name=crtendS.o)"
    done' "$work/linked.so" "$(llvm-config --libdir)"

  local libraries=$work/ceph/root/usr/lib/x86_64-linux-gnu
  # shellcheck disable=SC2016
  record ceph 16384 env LD_LIBRARY_PATH="$libraries:$libraries/ceph:$work/ceph/root/usr/lib/ceph" bash -c '
    "$0" --createsimple 600 "$1" --with-default-pool --clobber
    while ((SECONDS < 12)); do
      "$0" "$1" --mark-up-in --test-map-pgs-dump-all
      "$0" "$1" --mark-up-in --upmap /dev/null
    done 2>&1' "$work/ceph/root/usr/bin/osdmaptool" "$work/osdmap"

  [[ -f $work/cpython.callgrind ]] || valgrind --quiet --tool=callgrind --dump-instr=yes \
    --collect-jumps=yes --callgrind-out-file="$work/cpython.callgrind" \
    /usr/bin/python3 scripts/bench.d/workload.py 3
}
