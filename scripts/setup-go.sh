# shellcheck shell=bash
# Source this after setup.sh.

# need_go: puts Go 1.23 or later, and its gofmt, on the PATH. If there is none, it installs one.
need_go() {
  local own="$PWD/target/go"
  # Neither another toolchain nor any module is ever fetched.
  export GOTOOLCHAIN=local GOPROXY=off
  has_go || PATH="$own/bin:$PATH"
  if ! has_go; then
    if command -v micromamba >/dev/null; then
      micromamba create -y -p "$own" -c conda-forge go-nocgo=1.26 >&2
    elif command -v apt-get >/dev/null; then
      install_packages golang-go
    else
      install_packages go
    fi
    hash -r
  fi
  if ! has_go; then
    echo "error: this needs Go 1.23 or later, and found: $(go version 2>&1)" >&2
    echo "Put a newer go on the PATH, or install micromamba, and run this again." >&2
    exit 1
  fi
  command -v gofmt >/dev/null || PATH="$(go env GOROOT)/bin:$PATH"
}

has_go() {
  [[ "$(go version 2>/dev/null)" =~ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 23))
}

# check_gofmt PATH…: shows what gofmt would change, and fails if that is anything.
check_gofmt() {
  local unformatted
  unformatted="$(gofmt -s -l "$@")"
  if [ -n "$unformatted" ]; then
    gofmt -s -d "$@" >&2 || true
    exit 1
  fi
}
