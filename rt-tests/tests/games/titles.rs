//! The programs, and how each is played. All have VSync off where they let us choose.

use crate::desktop::{Protocol, REFRESH_HZ};
use std::fs;
use std::process::Command;
use vpace_rt_tests::harness::{Bed, testbed};

/// What counts a game's frames, below vpace or in the game itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Counter {
    /// Mesa's OpenGL driver writes a line for each swap.
    Mesa,
    /// libwayland prints each buffer that is sent to the compositor.
    Wayland,
    Printed,
}

#[derive(Clone, Copy)]
pub struct Title {
    /// The folder of the testbed that it runs from.
    pub root: &'static str,
    pub protocol: Protocol,
    pub counter: Counter,
    pub cap: u32,
    /// Writes the game's settings, and adds its words to the command.
    pub prepare: fn(&Bed, &mut Command),
    pub saving_keys: &'static [&'static str],
    /// How the names end of the files that those keys write, and of those that its own ending does.
    pub saved_by_keys: &'static [&'static str],
    pub saved_at_exit: &'static [&'static str],
    pub asks_before_closing: bool,
    pub own_status: i32,
}

const USUAL: Title = Title {
    root: "games",
    protocol: Protocol::X11,
    counter: Counter::Mesa,
    cap: REFRESH_HZ,
    prepare: |_, _| {},
    saving_keys: &[],
    saved_by_keys: &[],
    saved_at_exit: &[],
    asks_before_closing: false,
    own_status: 0,
};
/// Of the games that are ours.
const OWN_STATUS: i32 = 42;

fn add(command: &mut Command, words: &str) {
    command.args(words.split_whitespace());
}

pub const NEVERBALL: Title = Title {
    cap: REFRESH_HZ / 2,
    prepare: |bed, command| {
        let settings = "width 320\nheight 240\nfullscreen 0\nvsync 0\nreflection 0\nbackground 0\nshadow 0\nmipmap 0\naniso 0\n";
        bed.write(".neverball/neverballrc", settings);
        add(command, "neverball");
    },
    // The first changes a setting.
    saving_keys: &["F9", "F12"],
    saved_by_keys: &["screen00001.png"],
    saved_at_exit: &["neverballrc"],
    ..USUAL
};

pub const SUPERTUX: Title = Title {
    cap: REFRESH_HZ / 4,
    prepare: |_, command| {
        add(
            command,
            "supertux2 --geometry 640x480 --disable-sound --disable-music",
        )
    },
    saving_keys: &["F12"],
    saved_by_keys: &["screenshot000000.png"],
    saved_at_exit: &["supertux2/config"],
    ..USUAL
};

pub const CHOCOLATE_DOOM: Title = Title {
    cap: REFRESH_HZ / 2,
    prepare: |bed, command| {
        // It would otherwise wait for a key as it ends, and make up a name.
        bed.write(
            ".local/share/chocolate-doom/chocolate-doom.cfg",
            "show_endoom 0\nplayer_name \"player\"\n",
        );
        add(
            command,
            "chocolate-doom -iwad /usr/share/games/doom/freedoom1.wad -warp 1 1 -nomonsters",
        );
        add(command, "-nosound -nomouse -window -geometry 320x240");
    },
    saving_keys: &["F2", "Return", "a", "Return"],
    saved_by_keys: &["doomsav0.dsg"],
    saved_at_exit: &["default.cfg"],
    asks_before_closing: true,
    ..USUAL
};

pub const RETROARCH: Title = Title {
    protocol: Protocol::Wayland,
    counter: Counter::Wayland,
    prepare: |bed, command| {
        let settings = "video_driver=vulkan video_vsync=false vrr_runloop_enable=true video_scale=1 \
            audio_driver=null midi_driver=null menu_driver=rgui pause_nonactive=false content_runtime_log=false \
            savestate_file_compression=false core_info_savestate_bypass=true";
        let lines = settings
            .split(' ')
            .map(|setting| setting.replace('=', " = \"") + "\"\n");
        bed.write(".config/retroarch/retroarch.cfg", &String::from_iter(lines));
        fs::write(bed.path("game.nes"), cartridge()).unwrap();
        add(
            command,
            "retroarch -L /usr/lib/x86_64-linux-gnu/libretro/nestopia_libretro.so game.nes",
        );
    },
    saving_keys: &["F2"],
    saved_by_keys: &["game.state"],
    saved_at_exit: &["game.srm"],
    ..USUAL
};

/// An NES cartridge that fills a page of its battery's memory, which the emulator saves as it ends.
fn cartridge() -> Vec<u8> {
    const PROGRAM_BYTES: usize = 16 << 10;
    const TILE_BYTES: usize = 8 << 10;
    // One bank of each, and a battery.
    let header = b"NES\x1a\x01\x01\x02\0\0\0\0\0\0\0\0\0";
    // SEI; LDX #0; again: TXA; STA $6000,X; INX; BNE again; for ever: JMP for ever.
    let mut program = b"\x78\xa2\x00\x8a\x9d\x00\x60\xe8\xd0\xf9\x4c\x0a\xc0".to_vec();
    let vectors = 0xc000_u16.to_le_bytes().repeat(3);
    program.resize(PROGRAM_BYTES - vectors.len(), 0);
    [&header[..], &program, &vectors, &[0; TILE_BYTES]].concat()
}

pub const MPV: Title = Title {
    protocol: Protocol::Wayland,
    prepare: |_, command| {
        add(
            command,
            "mpv --vo=gpu --gpu-sw --gpu-api=opengl --profile=fast --no-audio --quiet",
        );
        add(
            command,
            "--load-scripts=no --osc=no --gpu-shader-cache=no av://lavfi:smptebars=size=160x120:rate=60",
        );
    },
    saving_keys: &["s"],
    saved_by_keys: &["mpv-shot0001.jpg"],
    ..USUAL
};

pub const LWJGL: Title = Title {
    prepare: |_, command| {
        add(
            command,
            "java -XX:-UsePerfData -Djava.library.path=/usr/lib/jni -cp",
        );
        let classes = testbed().join("games/java");
        command
            .arg(format!("/usr/share/java/lwjgl.jar:{}", classes.display()))
            .arg("Game");
    },
    saving_keys: &["s"],
    saved_by_keys: &["quick.txt"],
    saved_at_exit: &["last.txt"],
    own_status: OWN_STATUS,
    ..USUAL
};

pub const DIRECT3D_11: Title = Title {
    root: "engines",
    protocol: Protocol::Wayland,
    counter: Counter::Printed,
    prepare: |bed, command| direct3d(bed, command, "11"),
    saved_at_exit: &["save.txt"],
    own_status: OWN_STATUS,
    ..USUAL
};

pub const DIRECT3D_9: Title = Title {
    prepare: |bed, command| direct3d(bed, command, "9"),
    ..DIRECT3D_11
};

fn direct3d(bed: &Bed, command: &mut Command, version: &str) {
    command.envs([
        ("GAME_DIRECT3D", version),
        ("GAME_SAVES", "1"),
        ("GAME_WORK_NS", "10000000"),
    ]);
    bed.add_wine(command)
        .expect("a Wine prefix, from `make engines`");
    command.arg(testbed().join("engines/direct3d/game.exe"));
}
