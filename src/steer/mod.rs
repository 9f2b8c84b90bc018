//! Acts on a session's terminal: looks at it, types a prompt into it, and takes the user there.

mod door;
pub mod jump;
mod port;
mod prompt;
mod view;

pub use door::Door;
pub use port::Port;
pub use prompt::{Obstacle, Prompt, Typist};
pub use view::View;
