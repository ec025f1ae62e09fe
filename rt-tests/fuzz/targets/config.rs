//! Any bytes give a config, or a mistake that can be put into words.

#![no_main]

use vpace_rt_daemon::config::Config;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(mistake) = Config::parse(bytes) {
        assert!(!mistake.to_string().is_empty());
    }
});
