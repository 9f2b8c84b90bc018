//! Keeps what the dispatcher knows of the session's secrets up to date.

use std::sync::Arc;

use super::{Dispatcher, Trigger};
use crate::event::Event;
use crate::facts::secrets::may_name_a_file;

impl Dispatcher<'_> {
    /// A search costs a look at each folder of the project, so it is made only where a file may be new.
    pub(super) fn look_for_secrets(&mut self, event: &Event) {
        let (record, project) = (&mut self.open.record, &self.runner.project);
        let names_a_file = || {
            let output = if let Event::ToolResult { output, .. } = event { Some(&**output) } else { None };
            let named = event.tool().into_iter().flat_map(|tool| tool.command.iter().chain(&tool.paths));
            named.chain(output).any(|text| may_name_a_file(text))
        };
        let is_due = match event {
            _ if record.secret_files.is_none() => true,
            _ if matches!(self.trigger, Trigger::Daemon) => false,
            Event::SessionStart { .. } | Event::UserMessage { .. } | Event::AgentComplete { .. } => true,
            _ => record.may_have_new_secret_files(project, &self.cwd) || names_a_file(),
        };
        if is_due {
            if let Some(notice) = record.find_secret_files(self.runner.env, project, &self.cwd) {
                record.session.post_notice_once(&notice);
            }
            self.open.renew_secrets();
        }
        if let Some(tool) = event.tool() {
            tool.show_secrets(Arc::make_mut(self.open.secrets()));
        }
    }
}
