#!/bin/sh
# Installs a wheel, and then the last commit from git, and runs the main job outside the checkout.
# usage: tests/check_install.sh PYTHON
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$python" -m build --quiet --outdir dist "$checkout" >build.log 2>&1 || { cat build.log; exit 1; }
for package in "$scratch"/dist/*.whl "git+file://$checkout"; do
  rm -rf venv empty
  "$python" -m venv venv
  venv/bin/pip install --quiet "$package"
  mkdir empty
  (
    cd empty
    ../venv/bin/mddb ingest "$checkout/examples/gcc/tern"
    ../venv/bin/mddb query bypass load alu | grep tern_word_load_p
    ../venv/bin/mddb audit
    ../venv/bin/mddb report --output report.html
    ../venv/bin/python -c 'import importlib.util as u, sys
sys.exit(any(map(u.find_spec, ["ingest", "queries", "migrations"])))'
  )
  echo "installed and ran: $package"
done
