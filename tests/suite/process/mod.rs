//! Starting, stopping and handing over.

mod hand_over;
mod lifecycle;
mod stalled_io;
