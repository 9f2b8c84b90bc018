//! Tenter as users get it: from its crate, a git URL, the archive, npm, a wheel and `install.sh`.
//! The sandbox's `PATH` has none of the tester's Rust.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::peculiar_to;
use crate::readme::follow_the_way;
use crate::support::sandbox::{lab_folder, repository, wait_for};
use crate::support::{Agent, Lab, Output};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NEWER: &str = "999.0.0";

/// For `build`: `copy_source FOLDER`, and `bump FOLDER`, which gives that copy the newer version.
const FUNCTIONS: &str = r#"
    copy_source() {
        rm -rf "$1"; mkdir -p "$1"
        git ls-files -z --cached --others --exclude-standard |
        tar --null --ignore-failed-read -T - -c | tar -x -C "$1"
    }
    bump() {
        sed -i "/^name = \"tenter\"\$/{n;s/.*/version = \"$NEWER\"/}" \
            "$1/Cargo.toml" "$1/Cargo.lock"
    }
"#;

/// Builds with the tester's own Cargo, in the dev profile. It shares the dependencies that were
/// built for the tests, but has a target folder of its own, which it returns.
#[track_caller]
fn build(name: &str, scratch: &Path, code: &str) -> PathBuf {
    let tmp = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let target = tmp.join("installing").join(name);
    let mut shell = Command::new("bash");
    shell
        .args(["-ec", &format!("{FUNCTIONS}{code}")])
        .current_dir(repository(""))
        .env("SCRATCH", scratch);
    shell.env("CARGO_BUILD_BUILD_DIR", tmp.parent().unwrap()).env("CARGO_TARGET_DIR", &target);
    shell.env("VERSION", VERSION).env("NEWER", NEWER).env_remove("TENTER_RELEASE_URL");
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{code}\n{}", String::from_utf8_lossy(&output.stderr));
    target
}

/// The packages of this version, and of a newer one.
static RELEASES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let release = concat!(
        "scripts/release --profile dev; ",
        r#"scripts/release --merge "$CARGO_TARGET_DIR/dist""#,
    );
    let newer =
        r#"source=$CARGO_TARGET_DIR/source; copy_source "$source"; bump "$source"; cd "$source""#;
    [("this", r#"tests/lab/installers.sh "$SCRATCH""#), ("newer", newer)].map(|(name, first)| {
        build(name, &lab_folder(), &format!("{first}\n{release}")).join("dist")
    })
});

/// Has a gate, but no Tenter.
fn new_user() -> Lab {
    let lab = Lab::new(Agent::Claude).with_daemon();
    fs::remove_file(lab.bin.join("tenter")).unwrap();
    lab.user_hook(
        "tool_use/sync-guard.sh",
        concat!(
            r#"[ "$(tenter get tool.command)" != 'touch denied' ] || "#,
            r#"{ echo "refused by $(tenter --version)"; exit 1; }"#,
        ),
    );
    lab
}

/// The same, with package managers, and with the releases in `$THIS` and `$NEWER`.
fn user_of_packages() -> Lab {
    let [this, newer] = &*RELEASES;
    let (mut lab, installers) = (new_user(), lab_folder().join("installers/bin"));
    for name in ["npm", "npx"] {
        lab.link(name, which::which(name).expect("npm is on PATH"));
    }
    for name in ["uv", "uvx"] {
        lab.link(name, installers.join(name));
    }
    lab.set_env("UV_PYTHON", installers.join("python").canonicalize().unwrap());
    lab.set_env("UV_OFFLINE", "1");
    let prefix = lab.home.join("npm");
    lab.set_env("npm_config_prefix", prefix);
    lab.set_env("npm_config_audit", "false");
    lab.set_env("npm_config_update_notifier", "false");
    lab.set_env("THIS", this);
    lab.set_env("NEWER", newer);
    lab
}

#[track_caller]
fn shell(lab: &Lab, code: &str) -> Output {
    lab.command("bash").args(["-ec", code]).run().ok()
}

/// The entry calls a native binary, and a gate that `version` runs stops the agent.
#[track_caller]
fn assert_gated_by(lab: &Lab, version: &str) {
    let settings: serde_json::Value =
        serde_json::from_str(&lab.read(lab.home.join(".claude/settings.json"))).unwrap();
    let entry =
        shlex::split(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap());
    let called = &entry.unwrap()[2];
    assert!(fs::read(called).expect(called).starts_with(b"\x7fELF"), "{called} is a launcher");
    assert_eq!(
        lab.command(called).arg("--version").run().ok().stdout,
        format!("tenter {version}\n")
    );

    lab.headless("RUN touch denied THEN RUN touch allowed").ok();

    assert!(!lab.exists("denied") && lab.model_saw(&format!("refused by tenter {version}")));
    fs::remove_file(lab.path("allowed")).expect("the other call ran");
}

/// As the user of a package manager has the folder for its programs.
fn add_to_path(lab: &mut Lab, folder: &str) {
    let path = format!("{}:{}", lab.home.join(folder).display(), lab.variables()["PATH"].display());
    lab.set_env("PATH", path);
}

/// `install` takes the release in `$FROM`, and puts `tenter` into `folder` of the home folder. The
/// README's other four commands follow, and an upgrade needs no second `connect`.
#[track_caller]
fn assert_gates_across_an_upgrade(install: &str, folder: &str) {
    let mut lab = user_of_packages();
    add_to_path(&mut lab, folder);
    shell(&lab, &format!("FROM=$THIS; {install}"));
    follow_the_way(&lab);
    assert_gated_by(&lab, VERSION);
    shell(&lab, &format!("FROM=$NEWER; {install}"));
    assert_gated_by(&lab, NEWER);
}

/// `run` starts the release in `$FROM` out of `cache`.
#[track_caller]
fn assert_gates_outlive_the_cache(run: &str, cache: &str) {
    let lab = user_of_packages();
    shell(&lab, &format!("FROM=$THIS; {run} connect claude; rm -r {cache}"));
    assert_gated_by(&lab, VERSION);
    let output = shell(
        &lab,
        &format!("FROM=$NEWER; {run} doctor || true; {run} connect claude; rm -r {cache}"),
    );
    assert!(output.says(&format!("which is {VERSION} while this one is {NEWER}")), "{output}");
    assert_gated_by(&lab, NEWER);
}

peculiar_to!(Claude, the_crate_gates_a_real_agent);
fn the_crate_gates_a_real_agent() {
    let lab = new_user();
    build(
        "crate",
        &lab.root,
        r#"cargo package --locked --allow-dirty --no-verify
           tar -xzf "$CARGO_TARGET_DIR/package/tenter-$VERSION.crate" -C "$SCRATCH"
           test -f "$SCRATCH/tenter-$VERSION/CHANGELOG.md"
           cargo install --locked --debug --root "$SCRATCH/cargo" \
               --path "$SCRATCH/tenter-$VERSION""#,
    );
    shell(&lab, "../cargo/bin/tenter connect claude");
    assert_gated_by(&lab, VERSION);
}

peculiar_to!(Claude, a_git_url_gates_across_an_upgrade);
fn a_git_url_gates_across_an_upgrade() {
    let mut lab = new_user();
    add_to_path(&mut lab, "../cargo/bin");
    let install_after = |change: &str| {
        let install = r#"git -C "$origin" add -A
            git -C "$origin" -c user.name=Lab -c user.email=lab@example.com \
                -c commit.gpgsign=false commit -qm all
            cargo install --locked --debug --root "$SCRATCH/cargo" --git "file://$origin" tenter"#;
        build("git", &lab.root, &format!("origin=$CARGO_TARGET_DIR/origin\n{change}\n{install}"));
    };
    install_after(r#"copy_source "$origin"; git init -q -b main "$origin""#);
    follow_the_way(&lab);
    assert_gated_by(&lab, VERSION);
    install_after(r#"bump "$origin""#);
    assert_gated_by(&lab, NEWER);
}

peculiar_to!(
    Claude,
    every_package_holds_the_archives_static_binary_and_its_gates_outlive_the_unpacked_folder
);
fn every_package_holds_the_archives_static_binary_and_its_gates_outlive_the_unpacked_folder() {
    let lab = user_of_packages();
    shell(
        &lab,
        r#"cd ~; tar -xzf "$THIS"/*.tar.gz; tar -xzf "$THIS"/*.tgz
            python3 -m zipfile -e "$THIS"/*.whl wheel
           test "$(jq 'has("scripts")' package/package.json)" = false
           cd tenter-*
           cmp tenter ../package/bin/tenter; cmp tenter ../wheel/*.data/scripts/tenter
           grep "$(sha256sum <"$(echo "$THIS"/*.tar.gz)" | cut -c -64)" "$THIS/tenter.rb"
           ls man/tenter.1 man/tenter-connect.1 completions/{tenter.bash,_tenter,tenter.fish} \
               LICENSE-MIT docs/hooks.md
           grep -q '^serde_json ' THIRD-PARTY-NOTICES
           cmp THIRD-PARTY-NOTICES ../package/THIRD-PARTY-NOTICES
           cmp THIRD-PARTY-NOTICES ../wheel/*.dist-info/licenses/THIRD-PARTY-NOTICES
           ldd tenter 2>&1 | grep 'not a dynamic executable'
           ./tenter connect claude
           cd ~; rm -r tenter-*"#,
    );
    assert_gated_by(&lab, VERSION);
}

peculiar_to!(Claude, the_npm_package_gates_across_an_upgrade);
fn the_npm_package_gates_across_an_upgrade() {
    assert_gates_across_an_upgrade(
        r#"npm install -g --ignore-scripts --offline "$FROM"/*.tgz"#,
        "npm/bin",
    );
}

peculiar_to!(Claude, npm_from_a_registry_gates_across_an_upgrade);
fn npm_from_a_registry_gates_across_an_upgrade() {
    let mut lab = user_of_packages();
    // Scripts then reach `tenter` through the launcher.
    add_to_path(&mut lab, "npm/bin");
    let install = |release: &str, port: u16| {
        let serve =
            format!(r#"exec python3 -B "$0" {port} "{release}"/npm/*.tgz "{release}"/*.tgz"#);
        let program = repository("tests/lab/mock/npm_registry.py");
        let mut registry = lab.command("sh").args(["-c", &serve]).arg(program).spawn();
        wait_for("the registry", || registry.stdout().contains("listening"));
        shell(
            &lab,
            &format!("npm install -g --ignore-scripts --registry http://127.0.0.1:{port} tenter"),
        );
        registry.child.kill().unwrap();
        registry.wait();
    };
    install("$THIS", 4801);
    shell(&lab, "head -1 ~/npm/bin/tenter | grep node; tenter connect claude");
    lab.command(lab.home.join("npm/bin/tenter")).arg("--no-such-flag").run().exits(2);
    assert_gated_by(&lab, VERSION);
    install("$NEWER", 4802);
    assert_gated_by(&lab, NEWER);

    shell(&lab, "rm -r ~/npm/lib/node_modules/tenter/node_modules");
    let output = lab.command(lab.home.join("npm/bin/tenter")).run().exits(1);
    assert!(output.says("is not installed; install it again"), "{output}");
}

peculiar_to!(Claude, the_wheel_gates_across_an_upgrade_by_pip);
fn the_wheel_gates_across_an_upgrade_by_pip() {
    assert_gates_across_an_upgrade(
        concat!(
            r#"[ -d ~/venv ] || "$UV_PYTHON" -m venv ~/venv; "#,
            r#"~/venv/bin/pip install --no-index "$FROM"/*.whl"#,
        ),
        "venv/bin",
    );
}

peculiar_to!(Claude, the_wheel_gates_across_an_upgrade_by_uv);
fn the_wheel_gates_across_an_upgrade_by_uv() {
    assert_gates_across_an_upgrade(
        r#"uv tool install "$FROM"/*.whl; uv cache clean"#,
        ".local/bin",
    );
}

peculiar_to!(Claude, install_sh_gates_across_an_upgrade);
fn install_sh_gates_across_an_upgrade() {
    assert_gates_across_an_upgrade(r#"sh "$FROM/install.sh""#, ".local/bin");
}

peculiar_to!(Claude, install_sh_puts_tenter_on_path_and_refuses_a_damaged_archive);
fn install_sh_puts_tenter_on_path_and_refuses_a_damaged_archive() {
    let lab = user_of_packages();
    shell(&lab, r#"cp -r "$NEWER" ~/damaged; echo more >>"$(echo ~/damaged/*.tar.gz)""#);
    shell(&lab, r#"sh "$THIS/install.sh""#);
    shell(&lab, "mkdir ~/mac; ln -s /usr/bin/* ~/mac; rm ~/mac/sha256sum");
    for path in ["$PATH", "~/mac"] {
        let damaged =
            format!("PATH={path} TENTER_DOWNLOAD_URL=file://$HOME/damaged sh ~/damaged/install.sh");
        let refusal = lab.command("sh").args(["-c", &damaged]).run().exits(1);
        assert!(refusal.says("checksum mismatch"), "{refusal}");
    }
    let in_a_new_terminal = lab.command("bash").args(["-lc", "tenter --version"]).run().ok();
    assert_eq!(in_a_new_terminal.stdout, format!("tenter {VERSION}\n"));
}

peculiar_to!(Claude, gates_outlive_the_cache_of_npx);
fn gates_outlive_the_cache_of_npx() {
    assert_gates_outlive_the_cache(
        r#"npx --yes --offline --package "$FROM"/*.tgz tenter"#,
        "~/.npm",
    );
}

peculiar_to!(Claude, gates_outlive_the_cache_of_uvx);
fn gates_outlive_the_cache_of_uvx() {
    assert_gates_outlive_the_cache(
        r#"uvx --cache-dir ~/moved --from "$FROM"/*.whl tenter"#,
        "~/moved",
    );
}
