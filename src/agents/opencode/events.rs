//! OpenCode's plugin hooks, and the events on its bus.

use crate::adapter::census::Ignored;
use crate::text::Names;

/// Those that `plugin.js` acts on.
pub const MAPPED: Names = "chat.message tool.execute.before tool.execute.after \
    experimental.chat.messages.transform message.updated message.part.updated permission.asked \
    permission.replied question.asked question.rejected question.replied \
    session.compacted session.created session.error session.idle \
    session.status";

#[rustfmt::skip]
pub const IGNORED: &[Ignored] = &[
    ("chat.headers chat.params experimental.chat.system.transform \
        experimental.provider.small_model tool.definition",
     "they shape a model call, which no gate judges"),
    ("command.execute.before command.executed", "a command's text comes as `chat.message`"),
    ("experimental.compaction.autocontinue experimental.session.compacting",
        "`session.compacted` follows"),
    ("experimental.text.complete message.part.delta", "`message.part.updated` has the whole text"),
    ("shell.env pty.created pty.deleted pty.exited pty.updated",
     "the user's own shell, or a call that has met the gates"),
    ("file.edited file.watcher.updated session.diff todo.updated",
     "the tool's own hooks tell it"),
    ("permission.v2.asked permission.v2.replied question.v2.asked question.v2.rejected \
        question.v2.replied session.next.agent.switched session.next.compaction.delta \
        session.next.compaction.ended session.next.compaction.started session.next.context.updated \
        session.next.model.switched session.next.moved session.next.prompt.admitted \
        session.next.prompted session.next.reasoning.delta session.next.reasoning.ended \
        session.next.reasoning.started session.next.retried session.next.revert.cleared \
        session.next.revert.committed session.next.revert.staged session.next.shell.ended \
        session.next.shell.started session.next.step.ended session.next.step.failed \
        session.next.step.started session.next.synthetic session.next.text.delta \
        session.next.text.ended session.next.text.started session.next.tool.called \
        session.next.tool.failed session.next.tool.input.delta session.next.tool.input.ended \
        session.next.tool.input.started session.next.tool.progress session.next.tool.success",
     "they belong to the API under `/api`, which neither the UI nor `opencode run` prompts \
      through"),
    ("global.disposed server.instance.disposed",
        "the plugin's `dispose` is called, and is waited for"),
    ("file.open tab.new tui.command.execute tui.prompt.append tui.session.select tui.toast.show",
     "they drive the UI"),
    ("catalog.updated installation.update-available installation.updated \
        integration.connection.updated integration.updated lsp.updated mcp.browser.open.failed \
        mcp.tools.changed message.part.removed message.removed models-dev.refreshed plugin.added \
        project.directories.updated project.updated reference.updated server.connected \
        session.deleted session.updated vcs.branch.updated workspace.failed workspace.ready \
        workspace.status worktree.failed worktree.ready",
     "OpenCode's own upkeep, which is no part of a turn"),
];
