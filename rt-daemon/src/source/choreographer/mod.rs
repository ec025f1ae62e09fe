//! The `choreographer` source: Android's frame callbacks, on a thread with a looper.

#[cfg(target_os = "android")]
mod android;
#[cfg(any(target_os = "android", test))]
mod ticks;

#[cfg(target_os = "android")]
pub use android::Choreographer;

#[cfg(not(target_os = "android"))]
pub enum Choreographer {}

#[cfg(not(target_os = "android"))]
impl Choreographer {
    pub fn start(_: super::queue::EventQueue) -> Result<Self, String> {
        Err("it exists only on Android".into())
    }
}
