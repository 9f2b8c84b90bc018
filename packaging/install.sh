#!/bin/sh
# Installs Tenter from its release archive. scripts/release fills in the next two lines.
version='@VERSION@'
release_url='@URL@'

set -eu

usage() {
    cat <<TEXT
Installs Tenter $version for Linux or macOS, once its archive's checksum is right.

Usage: sh install.sh [--dir FOLDER] [--from URL-OR-FOLDER]

  --dir FOLDER          where tenter goes; default: \$TENTER_INSTALL_DIR, else ~/.local/bin
  --from URL-OR-FOLDER  where the archive and its .sha256 are; default: \$TENTER_RELEASE_URL,
                        else beside this script${release_url:+, else $release_url}
  -h, --help            show this

To upgrade, run the newer release's script.
TEXT
}

fail() {
    printf 'install.sh: %s\n' "$*" >&2
    exit 1
}

fail_usage() {
    (fail "$1; see --help") || exit 2
}

have() {
    command -v "$1" >/dev/null 2>&1
}

read_options() {
    dir=${TENTER_INSTALL_DIR:-}
    from=${TENTER_RELEASE_URL:-}
    while [ $# -gt 0 ]; do
        case $1 in
        -h | --help) usage && exit ;;
        --dir=?*) dir=${1#*=} ;;
        --from=?*) from=${1#*=} ;;
        --dir | --from)
            [ -n "${2:-}" ] || fail_usage "$1 needs a value"
            if [ "$1" = --dir ]; then dir=$2; else from=$2; fi
            shift
            ;;
        *) fail_usage "unknown option $1" ;;
        esac
        shift
    done
    [ -n "$dir${HOME:-}" ] || fail "HOME is not set; name a folder with --dir"
    dir=${dir:-$HOME/.local/bin}
    case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
}

# Sets `name` to that of this system's archive, and `from` to where it is.
choose_archive() {
    case $(uname -m) in
    x86_64 | amd64) cpu=x86_64 ;;
    aarch64 | arm64) cpu=aarch64 ;;
    *) fail "there is no archive for $(uname -m); build Tenter from its source with cargo" ;;
    esac
    case $(uname -s) in
    Linux) name=tenter-$version-$cpu-unknown-linux-gnu ;;
    Darwin) name=tenter-$version-$cpu-apple-darwin ;;
    *) fail "this is for Linux and macOS, not $(uname -s);" \
        "use the npm package, the wheel or the zip" ;;
    esac
    # In `curl | sh`, $0 is the shell, and whatever lies in the working folder must not count.
    if [ -z "$from" ] && [ "${0##*.}" = sh ] && [ -f "$0" ] &&
        [ -f "$(dirname "$0")/$name.tar.gz" ]; then
        from=$(dirname "$0")
    fi
    from=${from:-$release_url}
    [ -n "$from" ] ||
        fail "$name.tar.gz is not beside this script; put it there, or say where it is with --from"
}

fetch() {
    case $from in
    *://*)
        have curl || fail "curl is missing; install it, or download $1 and use --from FOLDER"
        curl --fail --silent --show-error --location --proto-redir =https --output "$work/$1" \
            "${from%/}/$1"
        ;;
    *) [ -f "$from/$1" ] && cp -- "$from/$1" "$work/$1" ;;
    esac
}

check_sum() {
    if have sha256sum; then
        found=$(sha256sum <"$work/$1")
    elif have shasum; then
        found=$(shasum -a 256 <"$work/$1")
    else
        fail "the checksum cannot be checked, so nothing was installed; install sha256sum or shasum"
    fi
    read -r wanted _ <"$work/$1.sha256" || true
    [ "${found%% *}" = "$wanted" ] ||
        fail "the checksum of $1 is ${found%% *}, not '$wanted', so nothing was installed;" \
            "fetch both files again"
}

# The draft is beside its goal, so one rename replaces the binary, even while hooks run it.
put_in_place() {
    [ ! -d "$dir/tenter" ] ||
        fail "$dir/tenter is a folder; move it, or name another place with --dir"
    { mkdir -p "$dir" && draft=$(mktemp "$dir/.tenter.XXXXXX") && cp "$1" "$draft" &&
        chmod 755 "$draft"; } ||
        fail "cannot write to $dir; make it writable, or name another folder with --dir"
    installed=$("$draft" --version </dev/null) ||
        fail "the binary does not run in $dir, so nothing was installed;" \
            "try another folder with --dir"
    mv -f "$draft" "$dir/tenter" ||
        fail "cannot replace $dir/tenter; name another folder with --dir"
}

# Beside a `bin` they go where the system keeps such files, and otherwise beside the binary.
put_licences() {
    licences=${dir%/}
    case $licences in
    */bin) licences=${licences%/bin}/share/doc/tenter && mkdir -p "$licences" 2>/dev/null ||
        licences=$dir/tenter-licenses ;;
    *) licences=$dir/tenter-licenses ;;
    esac
    { mkdir -p "$licences" && cp "$1"/LICENSE-* "$1/THIRD-PARTY-NOTICES" "$licences/"; } ||
        fail "tenter is installed, but its licences cannot be written to $licences;" \
            "make that writable"
}

tell_next_step() {
    printf 'Installed %s as %s\n' "$installed" "$dir/tenter"
    printf 'Its licences are in %s\n' "$licences"
    first=$(command -v tenter) || first=
    is_on_path=false
    rest=$PATH:
    while [ -n "$rest" ]; do
        if [ "$(cd "${rest%%:*}" 2>/dev/null && pwd -P)" = "$(cd "$dir" && pwd -P)" ]; then
            is_on_path=true
        fi
        rest=${rest#*:}
    done
    if ! $is_on_path; then
        # shellcheck disable=SC2016
        printf '%s is not on PATH. Add this to your shell profile:\n  export PATH="%s:$PATH"\n' \
            "$dir" "$dir"
    elif [ "$(cd "${first%/*}" && pwd -P)" != "$(cd "$dir" && pwd -P)" ]; then
        printf 'Another tenter comes first on PATH: %s\n' "$first"
    fi
    echo "Next: tenter connect"
}

# Called on the last line, so that a download that was cut short does nothing.
main() {
    read_options "$@"
    choose_archive
    # Without a template, a Mac's mktemp passes over TMPDIR.
    work=$(mktemp -d "${TMPDIR:-/tmp}/tenter.XXXXXX") ||
        fail "cannot make a temporary folder; point TMPDIR at a writable one"
    draft=
    trap 'rm -rf "$work" ${draft:+"$draft"}' EXIT
    trap 'exit 1' HUP INT TERM
    fetch "$name.tar.gz" || fail "cannot get $name.tar.gz from $from; say where it is with --from"
    fetch "$name.tar.gz.sha256" ||
        fail "cannot get the checksum $name.tar.gz.sha256 from $from, so nothing was installed;" \
            "put it beside the archive"
    check_sum "$name.tar.gz"
    tar -xzf "$work/$name.tar.gz" -C "$work" ||
        fail "cannot unpack tenter from $name.tar.gz; check for a full disk, and fetch it again"
    put_in_place "$work/$name/tenter"
    put_licences "$work/$name"
    tell_next_step
}

main "$@"
