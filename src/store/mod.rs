//! Session records and the journal: the files that every status comes from.

mod cache;
mod callback;
mod calls;
pub mod journal;
mod open_record;
mod record;
mod record_file;
mod records;
mod select;

pub use cache::Cache;
pub use callback::Callback;
pub use record::{Pane, Record, Row};

pub use open_record::OpenRecord;
pub use records::Store;
