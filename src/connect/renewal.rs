//! Writes anew what an earlier release put into an agent's files. It changes only entries that are
//! there and call this very program.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::binary::RELEASE;
use super::{Change, Entry, Receipt, Site};
use crate::os::files;
use crate::problem::Problem;

impl Site<'_> {
    /// Returns what to tell the user.
    pub fn renew(&self) -> Vec<String> {
        let entries = self.setup.entries(self).unwrap_or_default();
        // `doctor` names a file that cannot be read.
        let due = entries.iter().filter_map(|entry| Some((entry, self.plan_renewal(entry).ok()??)));
        due.filter_map(|(entry, change)| self.carry_out(entry, &change)).collect()
    }

    fn plan_renewal(&self, entry: &Entry) -> Result<Option<Change>> {
        let mut receipt = Receipt::load(self, &entry.path);
        // What a project contains without the user's `connect` is someone else's.
        let site = self.project.map(ToOwned::to_owned);
        if site.is_some() && receipt.as_ref().is_none_or(|receipt| !receipt.sites.contains(&site)) {
            return Ok(None);
        }
        Receipt::check_version(self, &entry.path)?;
        let before = entry.read()?.context("the user has removed it")?;
        let binary = entry.edit.binary(&before, self)?.context("the user has removed the entry")?;
        if files::identity_at(&binary)? != files::identity_at(self.binary)? {
            return Ok(None);
        }
        let as_connected = Site { binary: &binary, installed: self.installed.clone(), ..*self };
        let is_new = receipt.as_ref().is_some_and(|receipt| receipt.release.is_none());
        let leftovers = receipt.as_mut().filter(|_| is_new).map(|receipt| {
            receipt.release = Some(RELEASE.to_owned());
            &mut receipt.leftovers
        });
        let mut after = entry.edit.renew(&before, &as_connected, leftovers)?;
        // Only where the version is known already, since a hook must not start the agent.
        if let Some(receipt) = receipt.as_mut().filter(|_| self.installed.get().is_some()) {
            after = entry.edit.fit(&after, &as_connected, &mut receipt.leftovers)?;
        }
        if after != before {
            // It refuses a link that leads out of the project.
            self.entries()?;
        }
        Ok((is_new || after != before).then(|| Change {
            has_any_bytes: false,
            path: entry.path.clone(),
            before: Some(before),
            after: Some(after),
            warning: entry.edit.renewal_warning(self),
            receipt: receipt.unwrap_or_default(),
            connects: true,
        }))
    }

    fn carry_out(&self, entry: &Entry, change: &Change) -> Option<String> {
        // Saved first, and even if the file cannot be written, so that an entry gets one try.
        let saved =
            change.receipt.release.as_ref().map_or(Ok(()), |_| change.receipt.save(self.env));
        let written = saved.and_then(|()| change.write(|| Ok(())));
        let after = change.after.as_deref().filter(|_| !change.changes_nothing())?;
        let (file, local) =
            (self.env.pretty(&change.path), if self.project.is_some() { "--local " } else { "" });
        let connect = format!("run `tenter connect {local}{}`", self.name);
        if let Err(error) = written {
            let cause = Problem::of(&error, "").cause;
            return Some(format!(
                "Tenter {RELEASE} cannot update its entry: {cause}. Remove the cause, and \
                 {connect}."
            ));
        }
        // A hook that the earlier release lacked looks just like one that the user has removed.
        let missing =
            entry.edit.missing_hooks(after, self).iter().map(|hook| hook.event).join(", ");
        let missing = (!missing.is_empty()).then(|| {
            format!("It has no hook at {missing}, so no gate runs there; to add that, {connect}.")
        });
        let done = format!("Tenter {RELEASE} has updated its entry in {file}.");
        Some([Some(done), change.warning.clone(), missing].into_iter().flatten().join(" "))
    }
}
