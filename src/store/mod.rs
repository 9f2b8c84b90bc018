//! Session records and the journal: the files that every status comes from.

mod cache;
mod callback;
pub mod journal;
mod record;
mod select;
mod shelf;
mod slot;

pub use cache::Cache;
pub use callback::Callback;
pub use record::{Pane, Record, Row};
use select::select;
pub use shelf::Shelf;
pub use slot::Slot;
