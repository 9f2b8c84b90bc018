//! What common programs do with their arguments. [`Program`] explains the letters.

use super::{Program, acts, files, git, looks, scripts};

const GREP: &str = "-e,--regexp=p -f,--file=P --include=g -A,-B,-C,-m,-d,-D,--exclude,--exclude-dir,--label=t \
    --after-context,--before-context,--context,--max-count=t --exclude-from=n";
const RIPGREP: &str = "-e,--regexp=p -f,--file=P -g,--glob,--iglob=g -A,-B,-C,-m,-M,-t,-T,-r,-j,-E,-d=t \
    --type,--type-not,--type-add,--replace,--context,--after-context,--before-context,--max-count,--max-depth=t \
    --max-columns,--color,--colors,--sort,--sortr,--encoding=t --ignore-file=n --pre,--hostname-bin=x \
    -z,--search-zip=! --files=l";
const CURL: &str = "-o,--output,-c,--cookie-jar,-D,--dump-header,--trace=w -T,--upload-file=r \
    -d,--data,--data-binary,--data-ascii,--data-urlencode,--json,-F,--form,-H,--header=@ \
    -K,--config,-E,--cert,--key,--cacert,--netrc-file,-b,--cookie=n -X,-A,-e,-u,-x,-w,-m,--data-raw,--url=t";
const COPY: &str = "-t,--target-directory=T -S,--suffix,-m,--mode,-o,--owner,-g,--group=t";

/// For a program that is not listed. These options name a file without showing it.
pub const UNKNOWN: Program = acts(
    "",
    "m",
    "--env-file,--envfile,--dotenv,--kubeconfig,--cacert,--cafile,--cert=n \
    --certfile,--key,--keyfile,--key-file,--private-key,--identity-file,--ssl-keyfile,--ssl-certfile=n \
    --exclude,--ignore,--ignore-pattern,--ignore-path,--message,--title,--body=t",
);

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    // They show a file's content, or something made of it.
    looks("cat tac rev sum cksum md5sum sha1sum sha256sum sha512sum shasum b2sum md5 zcat bzcat xzcat", "r", ""),
    looks("head tail", "r", "-n,-c,--lines,--bytes,--pid=t"),
    looks("wc", "r", "--files0-from=r"),
    looks("nl", "r", "-b,-w,-s,-v,-n,-i=t"),
    looks("cut", "r", "-d,-f,-c,-b,--delimiter,--fields,--characters=t"),
    looks("paste", "r", "-d=t"),
    looks("join", "r", "-t,-1,-2,-j,-o,-a,-v,-e=t"),
    looks("comm cmp", "r", "-n,-i=t"),
    looks("fold fmt pr", "r", "-w=t"),
    looks("expand unexpand", "r", "-t=t"),
    looks("column", "r", "-s,-c,-o=t"),
    looks("od hexdump strings", "r", "-t,-A,-N,-j,-n,-s,-e=t"),
    looks("base64 base32", "r", "-w=t -o,--output=w"),
    looks("xxd uniq", "rw", "-l,-s,-f,-w,-g=t"),
    looks("sort", "r", "-k,-t,-S,--key=t -o,--output=w -T,--temporary-directory,--compress-program,--files0-from=x"),
    looks("diff", "r", "-U,-C,-I,-x,-W,-L,--exclude,--label=t -X=n --from-file,--to-file=r -l,--paginate=!"),
    looks("grep egrep fgrep", "pr", GREP).and(files::search),
    looks("rg", "pr", RIPGREP).and(files::search),
    acts("zgrep ag ack ugrep", "pr", GREP).and(files::search),
    looks("jq", "pr", "-f,--from-file=P --arg,--argjson=2 --slurpfile,--rawfile=R --indent=t -L=x"),
    acts("yq", "m", "-i,--inplace=I"),
    looks("sed gsed", "pr", "-e,--expression=p -f,--file=P -l=t -i,--in-place=J").and(scripts::sed),
    looks("awk gawk mawk", "pr", "-F,-v=t -e,--source=p -f,--file=P -i,--include=t").and(scripts::awk),
    acts("less more bat batcat view", "r", "-l,-r=t"),
    // They show names, sizes or facts about the system.
    looks("ls dir stat readlink realpath df", "n", "-I,--ignore,--format,--printf,--relative-to=t"),
    looks("du", "n", "-d,-B,-t,--exclude,--max-depth=t --files0-from=r"),
    looks("file", "n", "-m,-f=x -C,--compile,-z,-Z=!"),
    looks("tree", "n", "-L,-I,-P=t -o=w -R=!"),
    looks("cd pwd echo true false : basename dirname which type whoami id uname nproc seq tr sleep", "t", ""),
    looks("test [ printf", "t", "-v,-R=x"),
    looks("find", "t", "").and(files::find),
    acts("fd fdfind locate", "t", ""),
    acts("export local declare readonly unset read set exit return shift wait alias kill pkill killall pgrep \
        ps lsof date man pushd popd mktemp", "t", ""),
    // They load a file into the environment.
    acts("source . direnv", "n", ""),
    // They change files.
    acts("rm unlink rmdir rimraf trash trash-put", "d", ""),
    acts("shred", "w", "-n,-s=t -u,--remove=i").and(files::shred),
    acts("tee sponge", "w", ""),
    acts("touch", "w", "-d,-t,--date=t -r,--reference=n"),
    acts("mkdir mkfifo", "w", "-m,--mode=t"),
    acts("truncate fallocate", "w", "-s,--size,-l=t -r=n"),
    acts("chmod chown chgrp chattr", "t", "").and(files::change_mode),
    acts("cp ln install", "n", COPY).and(files::copy),
    acts("mv", "n", COPY).and(files::copy),
    acts("rsync", "n", "-e,--rsh,--exclude,--include,-f,--filter=t --exclude-from,--files-from=n").and(files::copy),
    acts("scp", "n", "-P,-o,-J,-l=t -i,-F=n").and(files::copy),
    acts("dd", "t", "").and(files::dd),
    acts("tar bsdtar gtar", "n", "-f,--file,-C,--directory,-X,-T=n --exclude,-I=t").and(files::tar),
    acts("zip", "wr", "-x,-i,-P=t"),
    acts("unzip", "mt", "-d=w -x,-P=t"),
    acts("gzip gunzip bzip2 bunzip2 xz unxz", "n", "-S,-T=t").and(files::compress),
    acts("patch", "n", "-p,-F,-B,-z=t -i,--input=n -d,--directory=C -o,--output=w").and(files::patch),
    acts("apply_patch applypatch", "t", "").and(files::patch),
    acts("perl ruby", "pm", "-e,-E=p -i=J -I,-M,-m,-r,-F,-0=i").and(scripts::interpreter),
    acts("ed ex vi vim nvim nano", "w", "-c,-u,-S=t"),
    acts("sd", "ttw", ""),
    acts("dos2unix unix2dos rustfmt black isort", "w", "--edition,--config,-l,--line-length=t --check,--diff=l"),
    acts("gofmt shfmt prettier", "m", "-w,--write=I"),
    acts("clang-format autopep8 yapf", "m", "-i,--in-place=I"),
    acts("eslint", "m", "--fix=I"),
    acts("cc gcc g++ c++ clang clang++ rustc pandoc", "m", "-o,--output=w -I,-L,-l,-D=t"),
    acts("curl", "t", CURL),
    acts("wget", "t", "-O,--output-document,-o,-P,--directory-prefix=w --post-file,--body-file,-i=r"),
    acts("openssl", "t", "").and(files::openssl),
    acts("ssh sftp ssh-add", "t", ""),
    acts("ssh-keygen", "t", "-t,-b,-C,-N,-R,-F=t -f=n"),
    acts("node", "m", "-e,-p,--eval,--print,-r=t --env-file,--env-file-if-exists=n"),
    // They have subcommands, and these options may stand before one.
    looks("git", "t", "-C=C -c,--git-dir,--work-tree,--namespace,--config-env=x").and(git::git),
    acts("npm", "m", "--prefix,-C,-w,--workspace,--registry,--loglevel=t")
        .aliases("i,in,add,isntall=install un,rm,remove,r=uninstall t,tst=test run-script=run x=exec up=update"),
    acts("pnpm yarn bun", "m", "-C,--dir,--cwd,-F,--filter=t --env-file=n").aliases("i=install rm=remove t=test"),
    acts("cargo", "m", "-Z,-C,--config,--color=t").aliases("b=build c=check t=test r=run"),
    acts("docker podman docker-compose", "n", "-H,--host,--context,-p,--project-name,--profile,-v=t --env-file=n"),
    acts("kubectl oc helm", "m", "-n,--namespace,--context,--kube-context,--cluster=t --kubeconfig=n"),
    acts("gh glab", "m", "-R,--repo,-t,--title,-b,--body,-S,--search,-l,--label=t"),
];

/// Git's subcommands. One that is not listed acts, and names files without showing them.
#[rustfmt::skip]
pub const GIT: &[Program] = &[
    looks("diff show blame annotate diff-tree diff-index diff-files range-diff cat-file", "m", HISTORY).and(git::show),
    looks("log whatchanged shortlog rev-list", "n", HISTORY).and(git::log),
    looks("grep", "pm", "-e=p -f=P -A,-B,-C,-m=t -O,--open-files-in-pager,--textconv=!"),
    looks("status rev-parse ls-files ls-tree describe merge-base name-rev for-each-ref show-ref show-branch cherry \
        count-objects check-ignore check-attr var version", "n", ""),
    looks("branch tag", "t", "--contains,--no-contains,--merged,--no-merged,--points-at,--sort,--format=t").and(git::list),
    looks("remote stash worktree reflog submodule notes config symbolic-ref", "t", HISTORY).and(git::query),
    acts("checkout switch restore", "n", "-b,-B,-c,-C,-s,--source,--orphan=t").and(git::restore),
    acts("rm", "d", "--cached,-n,--dry-run=l"),
    acts("clean", "d", "-e,--exclude=t -n,--dry-run=l"),
    acts("mv", "n", "").and(files::copy),
    acts("apply am", "n", "-p,-C,--directory,--exclude,--include=t").and(files::patch),
    acts("commit merge revert", "n", "-m,--message,-C,-c,--author,--date=t -F,--file=n"),
    acts("push", "t", "-o,--push-option,--repo=t"),
    acts("archive", "n", "-o,--output=w"),
];

const HISTORY: &str =
    "-n,-S,-G,-L,--grep,--author,--since,--until=t --output=w --ext-diff,--textconv,--filters=!";

pub const OTHER_GIT: Program = acts("", "n", "");
