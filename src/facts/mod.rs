//! Everything that is known of one JVM, as plain values. A live process, `predict`'s flags and a
//! manifest each become one [`Subject`].

mod excerpt;
mod memory;
mod observed;
mod subject;

pub use excerpt::*;
pub use memory::*;
pub use observed::*;
pub use subject::*;
