//! Which files are secret: the only such list.

use std::path::Path;

use itertools::Itertools;

use super::{Secrets, shapes, values_in};
use crate::os::{files, paths};
use crate::text::{self, Names};

/// In any folder. A name has at most one `*`.
const NAMES: Names = ".env .env.* .env-* *.env .envrc .dev.vars .dev.vars.* .secrets secrets.toml \
    *.pem *.key *.p12 *.pfx *.jks id_rsa id_dsa id_ecdsa id_ed25519 \
    .netrc _netrc .pgpass .my.cnf .pypirc .git-credentials .vault-token";
/// The ends of paths. A final slash takes all below.
const PLACES: Names = "**/.ssh/ **/.gnupg/ **/.aws/ **/.kube/config **/.docker/config.json \
    **/gh/hosts.yml **/tenter/phone-url **/tenter/phone-token **/tenter/webhook-url **/etc/shadow";
/// The list as the globs of a filter, to which [`is_harmless`] applies. A project's `.npmrc` is
/// mostly settings.
pub const GLOBS: [Names; 3] = [NAMES, PLACES, "~/.npmrc"];
/// Those in the home folder whose values can be read.
pub(super) const READ_AT_HOME: Names =
    ".aws/credentials .npmrc .netrc .pgpass .my.cnf .pypirc .git-credentials";
/// Those whose lines are `NAME=VALUE`.
const SETTINGS: Names = ".env .env.* .env-* *.env .envrc .dev.vars .dev.vars.* .secrets .npmrc";
/// Keys, which have no names and values. Those in text are known by their shape.
pub(super) const KEYS: Names = "*.pem *.p12 *.pfx *.jks id_*";

const EXEMPT_NAMES: Names = "*.example *.sample *.template *.dist *.pub example.env sample.env \
    template.env .env-example .env-sample";
const EXEMPT_PLACES: Names = ".ssh/known_hosts .ssh/config node_modules/ site-packages/";

pub(super) fn is_among(names: Names, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| match listed.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == listed,
    })
}

fn is_listed(path: &Path, names: Names, places: Names) -> bool {
    let path = format!("/{}", paths::text(path).to_lowercase());
    let is_there = |place: &str| {
        path.match_indices(place).any(|(at, _)| {
            path[..at].ends_with('/') && (place.ends_with('/') || at + place.len() == path.len())
        })
    };
    is_among(names, path.rsplit('/').next().unwrap_or_default())
        || places.split_ascii_whitespace().map(|it| it.trim_start_matches("**/")).any(is_there)
}

/// Whether it only looks like a secret file, as a sample or a public key does.
fn is_exempt(path: &Path) -> bool {
    is_listed(path, EXEMPT_NAMES, EXEMPT_PLACES)
}

/// The same, by what it holds too: a virtual environment, or certificates without a key.
pub fn is_harmless(path: &Path) -> bool {
    let is_public = |bytes: Vec<u8>| {
        let text = text::decode(&bytes);
        let mut kinds = text.split("-----BEGIN ").skip(1).peekable();
        bytes.len() < 1 << 20
            && kinds.peek().is_some()
            && kinds.all(|kind| kind.starts_with("CERTIFICATE") || kind.starts_with("PUBLIC KEY"))
    };
    is_exempt(path)
        || (path.ends_with(".env") && path.is_dir())
        || (path.extension() == Some("pem".as_ref())
            && files::read_regular(path, 1 << 20).is_ok_and(is_public))
}

/// Whether it is a secret file of `NAME=VALUE` lines, and has nothing secret before each line's
/// first `=`. The later lines of a long value would be, and so may a comment.
pub fn has_plain_names(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let bytes = is_among(SETTINGS, &name).then(|| files::read_regular(path, 1 << 20).ok());
    let Some(bytes) = bytes.flatten().filter(|bytes| bytes.len() < 1 << 20) else { return false };
    let is_whole = |line: &str| {
        let is_closed =
            |quote| line.replace(&format!("\\{quote}"), "").matches(quote).count() % 2 == 0;
        line.is_empty()
            || line.starts_with(['#', ';'])
            || (line.contains('=')
                && !line.ends_with('\\')
                && ['"', '\'', '`'].map(is_closed) == [true; 3])
    };
    let text = text::decode(&bytes);
    let names = text.lines().filter_map(|line| line.split('=').next()).join("\n");
    text.lines().map(str::trim).all(is_whole)
        && values_in(&names).is_empty()
        && Secrets::default().names_in(&names).is_empty()
        && !names.split(|c: char| !c.is_alphanumeric()).any(shapes::looks_random)
}

pub fn is_secret_file(path: &Path) -> bool {
    is_listed(path, NAMES, PLACES) && !is_exempt(path)
}

/// The same by its name alone, which is quick.
pub(super) fn is_secret_name(name: &str) -> bool {
    is_among(NAMES, name) && !is_among(EXEMPT_NAMES, name)
}

/// Whether a text, such as a command or what it printed, speaks of a secret file that has values.
pub fn may_name_a_file(text: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    [".env", ".vars", ".secrets", "secrets.toml"].into_iter().any(|word| {
        memchr::memmem::find_iter(text.as_bytes(), word).any(|at| {
            let start = text[..at].chars().rev().take(64).take_while(|c| is_part(*c)).count();
            let length = text[at..].chars().take(64).take_while(|c| is_part(*c)).count();
            let name = &text[at - start..at + length];
            is_secret_name(name) && !["process.env", "import.meta.env"].contains(&name)
        })
    })
}

/// The first word of a call's text that names a secret file. `item.key` is code, unless `cwd` has
/// such a file. A file that is loaded is not shown.
pub fn named_in<'a>(text: &'a str, cwd: &Path) -> Option<&'a str> {
    let without_files = |text: &'a str, loader| {
        let mut parts = text.split(loader);
        let after_its_file = |it: &'a str| it.trim_start_matches(|c| !" \t\n;&|<(`".contains(c));
        parts.next().into_iter().chain(parts.map(after_its_file))
    };
    let parts = without_files(text, "source ").flat_map(|it| without_files(it, "--env-file "));
    let words =
        parts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"._-/*~".contains(c)));
    // More than fit into any command that a script is given.
    let names = words.filter(|word| word.contains(['.', '_', '/'])).take(100_000);
    names.filter(|word| is_secret_file(word.as_ref())).find(|word| {
        word.starts_with('.')
            || word.contains(['/', '*'])
            || !word.contains('.')
            || cwd.join(word).exists()
    })
}
