#!/bin/sh
# Snapshot the project at each prompt and each end of a turn, for `tenter diff` and `tenter undo`.
# tenter: mode=warn timeout=120
# Its name puts it after the other gates, which may refuse the prompt or change files.

exec tenter checkpoint
