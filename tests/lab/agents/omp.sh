#!/usr/bin/env bash
# Runs Oh-My-Pi against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${PI_CODING_AGENT_DIR:-$home/.omp/agent}
mkdir -p "$dir"
# Rewritten on each launch because it carries the port.
cat >"$dir/models.yml" <<YAML
providers:
  lab:
    baseUrl: http://127.0.0.1:$port/v1
    api: openai-completions
    apiKey: dummy
    models:
      - { id: mock, contextWindow: 128000, maxTokens: 4096 }
YAML
# Written once: a test may list extensions here.
[[ -e $dir/config.yml ]] || cat >"$dir/config.yml" <<YAML
modelRoles:
  default: lab/mock
disabledProviders: [ollama, llama.cpp, lm-studio]
startup:
  checkUpdate: false
compaction:
  keepRecentTokens: 1
YAML

variables+=(OMP_SKIP_SETUP=1)
launch omp "$@"
