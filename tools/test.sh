#!/bin/sh
# Installs all that the tests need, then runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
export ORT_DISABLE_TELEMETRY=1 CI=true

python3 -m venv .venv
.venv/bin/pip install --quiet torch==2.13.0 # the release that the tests are written against
.venv/bin/pip install --quiet --editable ".[test]"

# The report is tested in a real browser: the system's, or else one that Playwright brings.
if ! command -v chromium >/dev/null; then
    if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null
    else
        .venv/bin/playwright install chromium
    fi
fi

exec .venv/bin/pytest --quiet --numprocesses auto "$@"
