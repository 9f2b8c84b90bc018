//! Makes a test of each function for each agent that it applies to.

use libtest_mimic::{Arguments, Trial};

use crate::support::Agent;

/// The tests of gates, abilities, requests, census, owners, older versions, the watch, editors
/// and the proof, which run by default on every agent.
const ESSENTIAL: &str = "together tools prompts gaps abilities requests census owners older \
    unguarded editors proof::the_proof_holds";

/// Those among them that mostly repeat `abilities`, the proof or the relay's test, and so run by
/// default on the core agents alone.
const REPEATS: &str = "tools::an_allowed_command_runs tools::a_rewritten_command \
    prompts::context_reaches prompts::a_refused_prompt requests::a_blocked_call editors::as_it_is";

const SHARED_BY_FORKS: &str = "together tools prompts gaps::plugins requests owners editors";

pub struct Test {
    pub path: &'static str,
    pub applies: fn(Agent) -> bool,
    pub run: fn(Agent),
    pub is_seldom: bool,
}

inventory::collect!(Test);

/// Runs `fn test(agent: Agent)` on every agent, or on those whose declared facts meet a condition.
/// With `seldom` before its name, it is left out of the default run on every agent.
#[macro_export]
macro_rules! on_agents {
    (seldom $test:ident, $applies:expr) => {
        $crate::on_agents!(@named $test, $applies, $test, true);
    };
    ($test:ident) => {
        $crate::on_agents!($test, |_| true);
    };
    ($test:ident, $applies:expr) => {
        $crate::on_agents!(@named $test, $applies, $test);
    };
    (@named $name:ident, $applies:expr, $run:expr) => {
        $crate::on_agents!(@named $name, $applies, $run, false);
    };
    (@named $name:ident, $applies:expr, $run:expr, $is_seldom:expr) => {
        inventory::submit!($crate::harness::Test {
            path: concat!(module_path!(), "::", stringify!($name)),
            applies: $applies,
            run: $run,
            is_seldom: $is_seldom,
        });
    };
}

/// Runs `fn test()`, which is about a peculiarity of one agent.
#[macro_export]
macro_rules! peculiar_to {
    ($agent:ident, $test:ident) => {
        $crate::on_agents!(@named $test, |agent| agent == $crate::support::Agent::$agent,
            |_| $test());
    };
    ($agent:ident, seldom $test:ident) => {
        $crate::on_agents!(@named $test, |agent| agent == $crate::support::Agent::$agent,
            |_| $test(), true);
    };
}

pub fn main() -> ! {
    let mut trials = Vec::new();
    for Test { path, applies, run, is_seldom } in inventory::iter::<Test> {
        let path = path.trim_start_matches("agents::");
        let is_in = |list: &str| list.split(' ').any(|start| path.starts_with(start));
        assert!(Agent::ALL.into_iter().any(applies), "{path} applies to no agent");
        trials.extend(Agent::ALL.into_iter().filter(|agent| applies(*agent)).map(|agent| {
            let trial = Trial::test(format!("{path}::{agent}"), move || {
                run(agent);
                Ok(())
            });
            // Kilo takes many seconds to start, and has OpenCode's plugin.
            let is_repeat = agent == Agent::Kilo && is_in(SHARED_BY_FORKS);
            let is_usual = agent.facts().is_core || (is_in(ESSENTIAL) && !is_in(REPEATS));
            trial.with_ignored_flag(*is_seldom || is_repeat || !is_usual)
        }));
    }
    // In a fixed but mixed order, tests that wait for one build do not take all threads at once.
    trials.sort_by_cached_key(|trial| crc32fast::hash(trial.name().as_bytes()));
    let mut arguments = Arguments::from_args();
    // The tests wait for much of their time, so it takes two for each core to keep these busy.
    arguments
        .test_threads
        .get_or_insert(std::thread::available_parallelism().map_or(1, usize::from) * 2);
    libtest_mimic::run(&arguments, trials).exit()
}
