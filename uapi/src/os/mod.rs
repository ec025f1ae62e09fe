//! The thin shell over Linux that both sides need: the clock, the socket and the page's memory.

mod address;
mod clock;
mod mapping;
mod socket;

pub use address::{Address, AddressError};
pub use clock::{now, sleep_until};
pub use mapping::Mapping;
pub use socket::Socket;
