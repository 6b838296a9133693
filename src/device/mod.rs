//! GPUs: which are usable, and buffers that stay on them.
//!
//! Each file imports only from those above it:
//!
//! | File | Job |
//! |---|---|
//! | `table` | A back end's private table of operations, and reading the descriptors that they get |
//! | `workarounds` | One file for each fault of Halide's back ends |
//! | `back_ends` | The runtime's functions for each back end |
//! | `guards` | Puts the workarounds into the table |
//! | `memory` | Allocating, copying and freeing |
//! | `exit` | Makes process exit wait for the drivers' users |
//! | `state` | Opening and releasing |
//! | `handle`, `buffer` | The public [`Device`] and [`DeviceBuffer`] |
//! | `session` | What a pipeline's call holds |

mod back_ends;
mod buffer;
mod exit;
mod guards;
mod handle;
pub(crate) mod memory;
mod session;
mod state;
mod table;
mod workarounds;

pub use buffer::DeviceBuffer;
pub(crate) use exit::enter;
pub use handle::Device;
pub(crate) use session::Session;
pub(crate) use workarounds::gaps::FlatCopies;
