use serde::{Deserialize, Serialize};

/// One process for all time: a reused pid or a reboot does not make another pass for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub started: u64,
    pub boot: u32,
}
