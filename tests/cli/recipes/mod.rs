//! Each recipe through `tenter hook`: where it acts, and where it rightly does not.

mod command;
mod guards;
mod packages;
mod protect_tests;
mod sharing;
mod unnamed;
mod updating;
mod work;
mod workflow;

use crate::support::Sandbox;

fn with_recipe(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tenter(&["recipe", "add", name]).ok();
    sandbox
}
