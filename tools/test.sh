#!/bin/sh
# Installs all that the tests need, then runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
export ORT_DISABLE_TELEMETRY=1 CI=true

python3 -m venv .venv
.venv/bin/pip install --quiet torch==2.13.0 # the release that the tests are written against
.venv/bin/pip install --quiet --editable ".[test]"

# The report is tested in real browsers: the system's, or else those that Playwright brings.
has_firefox() { command -v firefox-esr >/dev/null || command -v firefox >/dev/null; }
if ! command -v chromium >/dev/null || ! has_firefox; then
    if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium firefox-esr >/dev/null
    else
        command -v chromium >/dev/null || .venv/bin/playwright install chromium
        has_firefox || .venv/bin/playwright install firefox
    fi
fi

exec .venv/bin/pytest --quiet --numprocesses auto "$@"
