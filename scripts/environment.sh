# Sourced by the other scripts. `use_environment EXTRAS` makes .venv if need be, installs retin there, and activates it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_environment() {
  local stamp="$root/.venv/installed${1:+-$1}"
  [ -x "$root/.venv/bin/python" ] || "python$(cat "$root/.python-version")" -m venv "$root/.venv"
  export PATH="$root/.venv/bin:$PATH"
  if [ ! "$stamp" -nt "$root/pyproject.toml" ]; then
    echo "Installing retin in $root/.venv" >&2
    pip install --quiet --editable "$root${1:+[$1]}" >&2
    ln -sf nbdev-test "$root/.venv/bin/nbdev_test"
    touch "$stamp"
  fi
}
