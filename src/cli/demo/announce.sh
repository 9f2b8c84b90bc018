#!/bin/sh
# Any other script runs in the background.
echo "$TENTER_AGENT finished its turn: $(tenter get message)"
