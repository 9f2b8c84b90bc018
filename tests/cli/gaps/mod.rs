//! No gate is off in silence: each way for that to happen ends in the gate, or in a word to the
//! user.

mod checkouts;
mod findings;
mod formats;
mod output;
mod trees;
mod unsure;
mod verdicts;

impl crate::support::Sandbox {
    /// `tenter ARGS` without root's right to open everything.
    pub fn tenter_as_a_user(&self, args: &[&str]) -> crate::support::sandbox::Run {
        if cfg!(target_os = "linux") && rustix::process::geteuid().is_root() {
            let no_rights = ["--bounding-set=-all", "--inh-caps=-all"];
            return self.command("setpriv").args(no_rights).arg("tenter").args(args);
        }
        self.tenter_with(args)
    }
}
