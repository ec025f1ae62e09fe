//! How both programs speak to people.

pub mod notify;
pub mod terminal;

/// Wayland's `Dispatch`, with only the arguments that matter here.
macro_rules! on_event {
    ($state:ty, $proxy:ty, $data:ty, |$heard:pat_param, $object:pat_param, $event:pat_param| $body:expr) => {
        impl wayland_client::Dispatch<$proxy, $data> for $state {
            fn event(
                $heard: &mut Self,
                $object: &$proxy,
                $event: <$proxy as wayland_client::Proxy>::Event,
                _: &$data,
                _: &wayland_client::Connection,
                _: &wayland_client::QueueHandle<Self>,
            ) {
                $body
            }
        }
    };
}
pub(crate) use on_event;
