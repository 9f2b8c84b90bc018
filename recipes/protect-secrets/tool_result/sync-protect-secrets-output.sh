#!/bin/sh
# Hide secrets before the model gets a tool's output.
# To hide the values of more files, name them after the flag, and remove the filter.
# tenter: has-secret

exec tenter reply --hide-secrets
