//! Games with habits that are harmless without vpace, in C, on both shims and in both word sizes.
//! `VPACE_TEST_ROUNDS` repeats each of those that depend on luck.

mod descriptors;
mod names;
mod threads;
mod windows;

use std::path::{Path, PathBuf};
use std::process::Command;
use vpace_rt_tests::harness::{Bed, Process, built, testbed};
use vpace_uapi::env;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bits {
    ThirtyTwo,
    SixtyFour,
}

/// A bed in which games are built for one word size.
struct Workshop {
    bed: Bed,
    bits: Bits,
}

fn libraries_32() -> PathBuf {
    testbed().join("mesa-i386")
}

impl Workshop {
    fn new(bits: Bits) -> Self {
        let bed = (Bed::new().env("LIBGL_ALWAYS_SOFTWARE", "1")).env("LP_NUM_THREADS", "0");
        Self { bed, bits }
    }

    fn on_xvfb(bits: Bits) -> Self {
        let bed = Self::new(bits).bed.xvfb(120);
        Self { bed, bits }
    }

    /// `words` are the compiler's. Sources are named as in `games`, and libraries built before are found.
    fn build(&self, output: &str, words: &str) -> PathBuf {
        let mut compiler = Command::new("gcc");
        compiler.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/manners/games"));
        compiler.args("-O2 -fPIC -pthread -Wall -Wextra -Werror -o".split(' '));
        compiler.arg(self.bed.path(output));
        compiler.args(words.split_whitespace());
        compiler.arg("-L").arg(self.bed.path(""));
        compiler.args(["-Wl,-rpath,$ORIGIN", "-Wl,--allow-shlib-undefined"]);
        let mut layer = built(env::LAYER_LIBRARY);
        if self.bits == Bits::ThirtyTwo {
            let release = built("../i686-unknown-linux-gnu/release");
            layer = release.join(env::LAYER_LIBRARY);
            // The kernel's headers are the same for both word sizes.
            compiler.args(["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu", "-L"]);
            compiler.arg(libraries_32().join("usr/lib/i386-linux-gnu"));
        }
        Process::spawn(compiler.arg(format!("-DLAYER={layer:?}"))).succeeds();
        self.bed.path(output)
    }

    fn habits(&self, api: &str) -> PathBuf {
        let library = if api == "glx" { "GL" } else { "vulkan" };
        self.build(
            "habits",
            &format!("habits.c {api}.c -l:lib{library}.so.1 -l:libX11.so.6"),
        )
    }

    /// Plays a game to a successful end, under `vpace run OPTIONS` or alone, and gives its output.
    #[track_caller]
    fn play(&self, options: Option<&str>, game: &Path, arguments: &str) -> String {
        let mut command = match options {
            Some(options) => self.bed.launcher(options),
            None => self.bed.command("env"),
        };
        command.args((self.bits == Bits::ThirtyTwo).then(|| libraries_32().join("run")));
        let game = Process::spawn(command.arg(game).args(arguments.split_whitespace()));
        game.succeeds().stdout()
    }
}

fn rounds() -> std::ops::Range<u32> {
    0..std::env::var("VPACE_TEST_ROUNDS").map_or(1, |it| it.parse().unwrap())
}

/// The numbers on the lines that start with `label`.
fn numbers(output: &str, label: &str) -> Vec<f64> {
    let texts = output.lines().filter_map(|line| line.strip_prefix(label));
    texts.map(|it| it.trim().parse().unwrap()).collect()
}

/// Makes a test of a function for each word size.
macro_rules! in_both_word_sizes {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn in_32_bits() {
                super::$test(crate::Bits::ThirtyTwo);
            }

            #[test]
            fn in_64_bits() {
                super::$test(crate::Bits::SixtyFour);
            }
        }
    )*};
}
use in_both_word_sizes;
