//! Claude Code's hook format: as a dialect that agents speak, for scripts with `format=claude`, and
//! for `import`.

pub mod dialect;
pub mod import;
pub mod response;
pub mod schema;
pub mod script;
