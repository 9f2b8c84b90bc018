#!/usr/bin/env bash
# Cross-builds git.exe from Debian's source package, since no package has a Git that runs under
# Wine.
#
# Usage: build-git.sh DIR
set -euo pipefail
scratch=$(mktemp -d /var/tmp/tenter-git-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$1" "$scratch/lists/partial"
target=$(realpath "$1")
cd "$scratch"

# The source comes from where this system gets its own Git. The system's lists stay as they are.
apt-cache madison git |
    awk '/Packages$/ && !seen++ { sub("/", " ", $6); print "deb-src", $5, $6 }' >source.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$scratch/source.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" \
    -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source --tar-only --download-only git >/dev/null
tar --extract --strip-components 1 --file git_*.orig.tar.xz

# MinGW's headers have names in lower case.
sed -Ei 's/^#include <.*>/\L&/' wrapper.c compat/win32/*.c
tool=x86_64-w64-mingw32
make --silent --jobs "$(nproc)" git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 \
    CC=$tool-gcc AR=$tool-ar RC="$tool-windres -O coff" CFLAGS='-O0 -w' LDFLAGS=-static \
    NO_CURL=1 NO_OPENSSL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 \
    NEEDS_LIBICONV= HAVE_LIBCHARSET_H= USE_LIBPCRE= USE_NED_ALLOCATOR=
mv git.exe "$target/"
