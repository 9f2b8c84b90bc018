use std::cell::OnceCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::agents::Agent;
use crate::config::Env;
use crate::{files, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first `1.2.3` in a text.
    pub fn find_in(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut parts = word.split('.').map(|part| part.parse().ok());
            Some(Self(parts.next()??, parts.next()??, parts.next()??))
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// One agent, and where it is to be connected.
pub struct Site<'a> {
    pub env: &'a Env,
    pub agent: &'static Agent,
    /// What the entries call.
    pub binary: &'a Path,
    /// Set for the project's own files; otherwise the user's are meant.
    pub project: Option<&'a Path>,
    version: OnceCell<Option<Version>>,
}

impl<'a> Site<'a> {
    pub fn new(env: &'a Env, agent: &'static Agent, binary: &'a Path, project: Option<&'a Path>) -> Self {
        Self { env, agent, binary, project, version: OnceCell::new() }
    }

    /// Asks the installed agent, once.
    pub fn version(&self) -> Option<Version> {
        *self.version.get_or_init(|| {
            let mut command = Command::new(self.env.which(self.agent.name)?);
            command
                .arg("--version")
                .current_dir("/")
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::null());
            let mut child = command.spawn().ok()?;
            let (output, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
            std::thread::spawn(move || sender.send(std::io::read_to_string(output)));
            let printed = receiver.recv_timeout(Duration::from_secs(30));
            let _ = child.kill();
            let _ = child.wait();
            Version::find_in(&printed.ok()?.ok()?)
        })
    }

    /// The command of a shell entry. With the binary gone it does nothing, where "not found" would
    /// make some agents deny every action.
    pub fn shell_command(&self, extra: &[&str]) -> String {
        let binary = text::shell_word(&self.binary.to_string_lossy());
        [&[format!("[ -x {binary} ] || exit 0; exec {binary} hook {}", self.agent.name).as_str()], extra]
            .concat()
            .join(" ")
    }

    /// The binary in a [`Self::shell_command`], whichever it is.
    pub fn binary_in(&self, command: &str) -> Option<PathBuf> {
        let words = shlex::split(command)?;
        match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["[", "-x", binary, "]", "||", "exit", "0;", "exec", _, "hook", agent, ..]
                if *agent == self.agent.name =>
            {
                Some(binary.into())
            }
            _ => None,
        }
    }

    /// A file for `tenter run`, in the state folder, named after its content.
    pub fn launch_file(&self, name: &str, content: &str) -> Result<PathBuf> {
        const KEPT: usize = 50;
        let all = self.env.state_dir()?.join("launch");
        let path =
            all.join(format!("{}-{}", self.agent.name, text::digest(content.as_bytes(), 12))).join(name);
        files::private_dir(path.parent().unwrap_or(&all))
            .and_then(|()| files::write_atomic(&path, content.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        for (_, old) in files::newest_first(&all).into_iter().skip(KEPT) {
            let _ = std::fs::remove_dir_all(old);
        }
        Ok(path)
    }
}
