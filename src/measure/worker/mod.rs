//! The protocol between glossgen and its worker processes: the messages, the client, and the parts
//! of the server that do not call CUDA.

pub mod client;
pub mod gpu;
pub mod protocol;
pub mod ptx;
pub mod reductions;
pub mod server;
