#!/usr/bin/env bash
# Writes FOLDER/tenter.rb, a Homebrew formula for the archives in FOLDER.
# Without a URL at which they will be served, it points at the files themselves.
#
# Usage: formula.sh FOLDER [URL]
set -euo pipefail
# shellcheck source=packaging/common.sh
source "$(dirname "$0")/common.sh"
folder=$1
url=${2:-$(node -p 'url.pathToFileURL(process.argv[1]).href' "$folder")}

# Prints the block for Homebrew's system $1, whose Rust targets end in $2, if it has an archive.
system_block() {
    local cpu archive sum blocks=
    for cpu in arm:aarch64 intel:x86_64; do
        archive=tenter-$version-${cpu#*:}-$2.tar.gz
        [[ -f $folder/$archive ]] || continue
        sum=$(sha256_of "$folder/$archive")
        [[ $(cat "$folder/$archive.sha256" 2>/dev/null) == "$sum  $archive" ]] ||
            fail "$archive.sha256 is missing, or is not that archive's; build or fetch both again"
        blocks+="    on_${cpu%:*} do
      url \"$url/$archive\"
      sha256 \"$sum\"
    end
"
    done
    [[ -z $blocks ]] || printf '\n  on_%s do\n%s  end\n' "$1" "$blocks"
}

systems=$(system_block macos apple-darwin && system_block linux unknown-linux-gnu)
[[ -n $systems ]] || fail "$folder holds no archive of version $version; run scripts/release first"
licenses=$(printf '"%s"' "$license" | sed 's/ OR /", "/g')
homepage=
[[ $url != */releases/download/* ]] || homepage=$'\n'"  homepage \"${url%/releases/download/*}\""

cat >"$folder/tenter.rb" <<RUBY
class Tenter < Formula
  desc "$description"$homepage
  version "$version"
  license any_of: [$licenses]
$systems

  def install
    bin.install "tenter"
    man1.install Dir["man/*.1"]
    bash_completion.install "completions/tenter.bash" => "tenter"
    zsh_completion.install "completions/_tenter"
    fish_completion.install "completions/tenter.fish"
    doc.install Dir["docs/*.md"], "$notices"
  end

  test do
    assert_equal "tenter #{version}", shell_output("#{bin}/tenter --version").strip
  end
end
RUBY
