//! Whatever a decoder accepts must survive being sent on.

#![no_main]

use vpace_uapi::VsyncNote;
use vpace_uapi::control::{Reply, Request};
use vpace_uapi::message::{FromGame, ToGame};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    macro_rules! round_trip {
        ($($messages:ty),*) => {$(
            if let Ok(message) = <$messages>::decode(bytes) {
                assert_eq!(<$messages>::decode(&message.encode()), Ok(message));
            }
        )*};
    }
    round_trip!(FromGame, ToGame, Request, Reply);
    if let Some(note) = VsyncNote::from_bytes(bytes) {
        assert_eq!(VsyncNote::from_bytes(&note.to_bytes()), Some(note));
    }
});
