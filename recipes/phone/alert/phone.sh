#!/bin/sh
# Send alerts to your phone by ntfy, and answer requests with its buttons.
# tenter: timeout=24h
# Next: run `tenter phone`, which makes the topic and says what will leave this machine.

# For a request it stays, and listens for a button, until the request is closed.
exec tenter phone --send
