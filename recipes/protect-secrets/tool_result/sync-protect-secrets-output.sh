#!/bin/sh
# Hide secrets before the model gets a tool's output. To hide the values of more files, name them here.

exec tenter reply --hide-secrets
