# shellcheck shell=bash
# Source this after setup.sh.

# need_go: puts Go 1.23 or later, and its gofmt, on the PATH. If there is none, it installs one.
need_go() {
  local own="$PWD/target/go"
  # Neither another toolchain nor any module is ever fetched.
  export GOTOOLCHAIN=local GOPROXY=off
  has_go || PATH="$own/bin:$PATH"
  if ! has_go; then
    install_go "$own" >&2 || true
    hash -r
  fi
  if ! has_go; then
    echo "error: this needs Go 1.23 or later, and found: $(go version 2>/dev/null || echo none)" >&2
    echo "Put such a go on the PATH, or install micromamba, and run this again." >&2
    exit 1
  fi
  command -v gofmt >/dev/null || PATH="$(go env GOROOT)/bin:$PATH"
}

has_go() {
  [[ "$(go version 2>/dev/null)" =~ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 23))
}

# install_go FOLDER: installs Go there, or else as the system's package.
install_go() {
  rm -rf "$1"
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$1" --channel conda-forge go-nocgo=1.26
  elif grep --quiet --no-messages --line-regexp VERSION_CODENAME=bookworm /etc/os-release; then
    unpack_backported_go "$1"
  elif command -v apt-get >/dev/null; then
    install_packages golang-go
  elif command -v brew >/dev/null; then
    install_packages go
  fi
}

# unpack_backported_go FOLDER: Debian 12's own Go is 1.19. This needs no root, and leaves apt's sources alone.
unpack_backported_go() (
  # shellcheck disable=SC2016 # The placeholder is apt's.
  mirror="$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)"
  mkdir -p "$1/apt/lists/partial" && cd "$1/apt" || exit
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download golang-1.23-go golang-1.23-src || exit
  for package in ./*.deb; do
    dpkg-deb --extract "$package" .. || exit
  done
  cd .. && rm -r apt && ln -s usr/lib/go-1.23/bin bin
)

# check_gofmt PATH…: shows what gofmt would change, and fails if that is anything.
check_gofmt() {
  local unformatted
  unformatted="$(gofmt -s -l "$@")"
  if [ -n "$unformatted" ]; then
    gofmt -s -d "$@" >&2 || true
    exit 1
  fi
}
