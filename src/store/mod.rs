//! Session records and the journal, which every status comes from, and the history.

pub mod audit;
mod cache;
mod callback;
mod calls;
mod checkpointing;
pub mod deliveries;
mod forget;
pub mod history;
pub mod journal;
mod open_record;
mod record;
mod record_file;
mod records;
mod relayed;
mod secrets;
mod select;
mod whereabouts;

pub use cache::Cache;
pub use callback::Callback;
pub use checkpointing::Checkpointing;
pub use record::{AtWork, Pane, Record, Row, TurnChanges};

pub use open_record::OpenRecord;
pub use records::Store;
pub use secrets::SecretFiles;
pub use whereabouts::Inside;
