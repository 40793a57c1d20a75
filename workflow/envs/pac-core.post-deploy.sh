#!/usr/bin/env bash
set -euo pipefail
install() {
    "$CONDA_PREFIX/bin/python" -m pip install --prefer-binary --editable "${PAC_CORE_CHECKOUT}[peers]" "$@"
}
# The pins have no wheels for some systems, such as an Intel Mac.
install --only-binary :all: --constraint "$PAC_CORE_CHECKOUT/requirements.txt" || install
