//! No gate is off in silence: each way for that to happen ends in the gate, or in a word to the
//! user.

mod checkouts;
mod findings;
mod formats;
mod output;
mod trees;
mod unsure;
mod verdicts;

#[cfg(target_os = "linux")]
impl crate::support::Sandbox {
    /// `tenter ARGS` without root's right to open everything.
    pub fn tenter_as_a_user(&self, args: &[&str]) -> crate::support::sandbox::Run {
        let no_rights = ["--bounding-set=-all", "--inh-caps=-all"];
        let flags = if rustix::process::geteuid().is_root() { &no_rights[..] } else { &[] };
        self.command("setpriv").args(flags).arg("tenter").args(args)
    }
}
