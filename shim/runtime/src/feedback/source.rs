use vpace_shim_core::FrameId;
use vpace_uapi::{Fate, Instant};

/// One swapchain's way to learn what became of its frames. Only `wait` and `stop` may block, and nothing
/// allocates. `request` and `collect` run inside the game's own calls on the swapchain.
pub trait FeedbackSource: Send + Sync {
    /// Asks about the frame that goes to the driver next. False if that cannot be asked now.
    fn request(&self, frame: FrameId) -> bool;

    /// The driver has taken that frame.
    fn sent(&self) {}

    /// The driver has refused it.
    fn withdraw(&self) {}

    /// The swapchain is about to be replaced or destroyed.
    fn stop(&self) {}

    /// Gives each fate that has become known.
    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate));

    /// Hears the keys that come by the same connection, in a call that collects nothing.
    fn hear_keys(&self) {}

    /// Blocks until there may be more to collect, on any thread. False, at once, if only the
    /// game's calls may collect from this source.
    fn wait(&self, _until: Instant) -> bool {
        false
    }
}
