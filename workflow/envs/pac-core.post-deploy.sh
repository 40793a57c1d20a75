#!/usr/bin/env bash
set -euo pipefail
"$CONDA_PREFIX/bin/python" -m pip install --constraint "$PAC_CORE_CHECKOUT/requirements.txt" \
    --editable "${PAC_CORE_CHECKOUT}[peers]"
