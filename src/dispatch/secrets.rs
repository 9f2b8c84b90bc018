//! Keeps what the dispatcher knows of the session's secrets up to date.

use std::sync::Arc;

use super::{Dispatcher, Trigger};
use crate::event::Event;
use crate::facts::secrets::may_name_a_file;

impl Dispatcher<'_> {
    /// Makes the search for the next event now, while the record is unlocked and there is time to
    /// spare.
    pub(super) fn search_ahead(&mut self) {
        let mut record = self.open.record.clone();
        let notice = record.find_secret_files(self.runner.env, &self.runner.project, &self.cwd);
        self.searched = Some((record.secret_files, notice));
    }

    /// A search costs a look at each folder of the project, so it is made only where a file may be
    /// new.
    pub(super) fn look_for_secrets(&mut self, event: &Event) {
        let (record, project) = (&mut self.open.record, &self.runner.project);
        let names_a_file = || {
            let output =
                if let Event::ToolResult { output, .. } = event { Some(&**output) } else { None };
            let named =
                event.tool().into_iter().flat_map(|tool| tool.command.iter().chain(&tool.paths));
            named.chain(output).any(|text| may_name_a_file(text))
        };
        let is_turning = matches!(
            event,
            Event::SessionStart { .. } | Event::UserMessage { .. } | Event::AgentComplete { .. }
        );
        let has_looked = match &mut record.secret_files {
            Some(_) if matches!(self.trigger, Trigger::Daemon) => false,
            Some(known) if known.are_of(project) && !is_turning && !names_a_file() => {
                known.look_at_the_top(project, &self.cwd)
            }
            _ => {
                let notice = match self.searched.take() {
                    Some((found, notice)) => {
                        record.secret_files = found;
                        notice
                    }
                    None => record.find_secret_files(self.runner.env, project, &self.cwd),
                };
                if let Some(notice) = &notice {
                    record.session.post_notice_once(notice);
                }
                true
            }
        };
        if has_looked {
            self.open.renew_secrets();
        }
        if let Some(tool) = event.tool() {
            Arc::make_mut(self.open.secrets()).learn_from(tool);
        }
    }
}
