# shellcheck shell=bash

# install_in ENVIRONMENT PACKAGE…: makes a virtual environment, and has pip install these folders in it.
# It borrows pip, pytest and the build back end from the tools on the PATH, and so needs no network.
install_in() {
  local environment=$1 site='import sysconfig; print(sysconfig.get_path("purelib"))'
  shift
  python3 -m venv --without-pip "$environment"
  python3 -c "$site" >"$("$environment/bin/python" -c "$site")/tools.pth"
  "$environment/bin/python" -m pip install --quiet --disable-pip-version-check --no-index --no-build-isolation "$@"
}
