# shellcheck shell=bash
# Installs what a machine lacks. The other scripts source this, and it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# need COMMAND PACKAGE: installs the system's PACKAGE unless COMMAND is there.
need() {
  command -v "$1" >/dev/null || install_packages "$2"
}

install_packages() {
  if command -v apt-get >/dev/null; then
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -qq -y "$@" >&2
  elif command -v brew >/dev/null; then
    brew install "$@" >&2
  else
    echo "error: install these, and run this again: $*" >&2
    exit 1
  fi
}

# need_display: an X server that needs no screen, a person for it, and what eframe loads to open a window.
need_display() {
  need Xvfb xvfb
  need xdotool xdotool
  local libraries=(libgl1 libglx-mesa0 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1)
  # Their names are Debian's. Elsewhere, the tests of a window say what is missing.
  if command -v dpkg >/dev/null && ! dpkg --status "${libraries[@]}" >/dev/null 2>&1; then
    install_packages "${libraries[@]}"
  fi
}

# need_component SUBCOMMAND COMPONENT: the same, for a part of Rust.
need_component() {
  cargo "$1" --version >/dev/null 2>&1 || rustup component add "$2" >&2
}

# need_python_tools: puts those of requirements-dev.txt on the PATH, from an environment under target/.
need_python_tools() {
  local tools="$PWD/target/python"
  if ! cmp --silent requirements-dev.txt "$tools/installed.txt"; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
    python3 -m venv --clear "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check --requirement requirements-dev.txt >&2
    cp requirements-dev.txt "$tools/installed.txt"
  fi
  PATH="$tools/bin:$PATH"
}

# need_node_packages: those of tests/node, exactly as they are locked.
need_node_packages() {
  need node nodejs
  need npm npm
  npm ci --prefix tests/node --silent --no-audit --no-fund >&2
}

# componentize_notepad VERB…: componentize-py, in the world of the WaOS example.
componentize_notepad() {
  componentize-py --quiet --wit-path hosts/waos/wit --wit-path hosts/waos/examples/notepad/world.wit \
    --world example:notepad/notepad "$@"
}

PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
need cc build-essential
if ! command -v cargo >/dev/null; then
  need curl curl
  curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal >&2
fi
