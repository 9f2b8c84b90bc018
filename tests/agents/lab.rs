//! The lab itself, without Tenter.

use crate::on_agents;
use crate::support::{Agent, Lab};

on_agents!(the_model_follows_its_script);
fn the_model_follows_its_script(agent: Agent) {
    let lab = Lab::new(agent);
    lab.add_mcp_server();
    let ui = lab.launch().open();
    ui.say("hello");
    ui.submit("NARRATE RUN touch a THEN REPEAT 2 RUN touch r{n} THEN WRITE b.txt x THEN MCP hi");
    ui.wait_for("mcp", || lab.mcp_calls() == ["hi"]);
    assert!(["a", "r1", "r2", "b.txt"].iter().all(|file| lab.exists(file)));
    ui.wait_until_ready();
    ui.quit();
}
