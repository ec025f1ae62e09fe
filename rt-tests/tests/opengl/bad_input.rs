//! Processes that never swap, and games that swap in odd ways.

use crate::{bed, panel};
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Process, assert_rate};

fn shell(bed: &Bed, script: &str) -> Process {
    let shell = Process::spawn(bed.launcher("--cap 30").args(["sh", "-c", script]));
    shell.succeeds();
    shell
}

#[test]
fn a_process_that_never_swaps_gains_one_library_and_nothing_else() {
    let bed = bed().env("LD_PRELOAD", "libm.so.6");
    let script = "cat /proc/$$/maps; grep Threads /proc/$$/status; ls -l /proc/$$/fd";
    let seen = shell(&bed, script).stdout();
    for wanted in ["libvpace_gl.so", "libm.so.6", "Threads:\t1\n"] {
        assert!(seen.contains(wanted), "no {wanted} in {seen}");
    }
    for unwanted in ["libGL", "libEGL", "libwayland", "socket:"] {
        assert!(!seen.contains(unwanted), "{unwanted} in {seen}");
    }
    let disabled = shell(&bed.env("VPACE_DISABLE", "1"), "echo $LD_PRELOAD");
    assert_eq!(disabled.stdout(), "libm.so.6\n");
}

#[test]
fn programs_of_either_word_size_and_static_ones_print_nothing() {
    // A space cannot be written in LD_PRELOAD, so the library must go elsewhere.
    let bed = bed();
    let spaced = bed.path("my cache");
    let bed = bed.env("XDG_CACHE_HOME", spaced);
    let script = "exec 2>&1; /lib32/libc.so.6 >/dev/null && /sbin/ldconfig --version >/dev/null && \
                  /lib/ld-linux.so.2 --list /lib32/libm.so.6 | grep -c libvpace_gl && \
                  /bin/true && grep -c -m 1 libvpace_gl /proc/self/maps";
    assert_eq!(shell(&bed, script).stdout(), "1\n1\n");
}

/// Perl's loader is a plain `dlsym`, whose handle 0 is `RTLD_DEFAULT` and -1 `RTLD_NEXT`.
#[test]
fn a_program_that_probes_for_opengl_does_not_find_the_shim() {
    let probe = r#"perl -MDynaLoader -e 'for $handle (0, -1) { for $name (@ARGV) {
        print DynaLoader::dl_find_symbol($handle, $name) ? 1 : 0 } }' malloc glXSwapBuffers eglGetProcAddress"#;
    assert_eq!(shell(&bed(), probe).stdout(), "100100");
}

#[test]
fn windows_threads_and_forks_neither_hang_a_game_nor_free_it() {
    let panel = panel();
    for (bed, binding) in [(bed().xvfb(120), "glx"), (bed().panel(&panel), "egl")] {
        for habit in [
            "--windows 2",
            "--threads 2",
            "--at 10:loading=on --at 20:loading=off --fork-at 15",
            "--at 2:remake",
        ] {
            eprintln!("{binding} {habit}");
            let arguments = format!("--opengl {binding} --mode immediate --frames 36 {habit}");
            let frames = bed.run("--cap 60", &arguments).finish();
            let first_threads = frames.into_iter().filter(|it| it.thread == 0);
            assert_rate(&Vec::<Frame>::from_iter(first_threads), 60.0);
        }
    }
}

#[test]
fn a_swap_with_no_context_or_no_fences_keeps_its_result() {
    let bed = bed().xvfb(120);
    // The guest checks that EGL's refusal reaches it.
    bed.run("--cap 60", "--opengl egl --swap-elsewhere --frames 5")
        .finish();
    let elsewhere = bed.run("--cap 60", "--opengl glx --swap-elsewhere --frames 30");
    assert_rate(&elsewhere.finish(), 60.0);
    // It also checks for the error that a fence would raise here.
    let old =
        (bed.env("MESA_GL_VERSION_OVERRIDE", "2.1")).env("MESA_EXTENSION_OVERRIDE", "-GL_ARB_sync");
    assert_rate(
        &old.run("--cap 60", "--opengl glx --frames 30").finish(),
        60.0,
    );
}

#[test]
fn a_game_on_zink_is_paced_once() {
    let bed =
        (bed().xvfb(120).env("MESA_LOADER_DRIVER_OVERRIDE", "zink")).env("GALLIUM_DRIVER", "zink");
    let game = bed.run("--cap 60", "--opengl glx");
    game.expect("cap=60");
    game.next_frames(5);
    game.assert_holds(60.0);
    let apis = Vec::from_iter(bed.status().clients.iter().map(|client| client.api));
    assert_eq!(apis, [Some(vpace_uapi::client::Api::Vulkan)]);
}
