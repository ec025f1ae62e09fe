//! What 0.1.0 sent over its socket.

use crate::{assert_includes, kept_text, leaves};
use serde_json::{Value, json};
use vpace_rt_daemon::{Fate, Host, Status};
use vpace_rt_tests::harness::{Bed, eventually};
use vpace_uapi::control::{Reply, Request};
use vpace_uapi::message::{FromGame, ToGame};
use vpace_uapi::os::{Mapping, Socket};
use vpace_uapi::wire::Packet;

fn packets(way: &str) -> Vec<Vec<u8>> {
    let byte = |hex: &str, at: usize| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let bytes = |hex: &str| Vec::from_iter((0..hex.len()).step_by(2).map(|at| byte(hex, at)));
    let text = kept_text("messages.txt");
    let lines = text.lines().filter_map(|line| line.strip_prefix(way));
    let packets = Vec::from_iter(lines.map(|hex| bytes(hex.trim())));
    assert!(!packets.is_empty(), "no packet goes {way}");
    packets
}

#[test]
fn each_packet_is_read_and_written_again_with_at_most_a_longer_tail() {
    let check = |way, again: fn(&[u8]) -> Packet| {
        for packet in packets(way) {
            assert!(again(&packet).starts_with(&packet), "{way} {packet:02x?}");
        }
    };
    check("from-game", |it| FromGame::decode(it).unwrap().encode());
    check("to-game", |it| ToGame::decode(it).unwrap().encode());
    check("request", |it| Request::decode(it).unwrap().encode());
    check("reply", |it| Reply::decode(it).unwrap().encode());
}

#[test]
fn its_status_is_read_whole() {
    let text = kept_text("status.json");
    let read: Status = serde_json::from_str(&text).unwrap();
    assert_includes(&json!(read), &serde_json::from_str(&text).unwrap());
}

#[test]
fn todays_daemon_understands_its_layer_and_reports_every_field() {
    let bed = Bed::new();
    let _daemon = bed.daemon("--source virtual:60 --cap 30");
    let host = Host::join(&bed.address()).unwrap();
    let layer = Socket::connect(&bed.address()).unwrap();
    let mut packets = packets("from-game");
    let closed = packets.pop().unwrap();
    packets
        .iter()
        .for_each(|packet| layer.send(packet).unwrap());
    let status: Value = eventually("the last census", || {
        let status: Value = serde_json::from_str(&bed.vpace("status --json")).unwrap();
        (status["clients"][0]["commits"] == 60 && status["grid"].is_object()).then_some(status)
    });

    let client = json!({
        "name": "vpace-guest", "swapchain": 1, "declared": "mailbox", "gate": "vsync", "row": 8,
        "presented": 57, "discarded": 1, "gate_late": 3, "spacing": [2, 14, 29, 13, 1],
    });
    assert_includes(&status["clients"][0], &client);
    let then = serde_json::from_str(&kept_text("status.json")).unwrap();
    let later = kept_text("fields.txt");
    let later = later.split_whitespace().map(|field| format!("/{field}"));
    for pointer in leaves(&then).into_iter().map(|it| it.0).chain(later) {
        assert!(status.pointer(&pointer).is_some(), "{pointer} is gone");
    }
    let frames = host.frames().unwrap().into_iter();
    let frames = frames.map(|it| (it.times.number, matches!(it.times.fate, Fate::Shown(_))));
    assert_eq!(
        Vec::from_iter(frames),
        [(58, true), (59, false), (60, false)]
    );

    layer.send(&closed).unwrap();
    eventually("no swapchain", || {
        bed.status().clients.is_empty().then_some(())
    });
}

fn receive(socket: &Socket) -> (Vec<u8>, Option<std::os::fd::OwnedFd>) {
    eventually("a packet", || {
        let mut buffer = [0; 256];
        let (packet, fd) = socket.receive_with_fd(&mut buffer).ok()?;
        Some((packet.to_vec(), fd))
    })
}

/// Waits for controls with these bytes under this tag.
fn await_control(layer: &Socket, tag: u8, value: &[u8]) {
    loop {
        let (packet, _) = receive(layer);
        let mut rest = packet.strip_prefix(&[17, 0]).unwrap_or_default();
        while let [its_tag @ 1..=255, length, after @ ..] = rest {
            let (bytes, after) = after.split_at((*length).into());
            if *its_tag == tag && bytes.starts_with(value) {
                return;
            }
            rest = after;
        }
    }
}

#[test]
fn its_layer_finds_the_grid_and_the_sessions_cap_on_the_page_and_its_own_in_its_controls() {
    let bed = Bed::new();
    bed.write(
        ".config/vpace/config.toml",
        "cap = 60\n[game.vpace-guest]\ncap = 'refresh/3'",
    );
    let _daemon = bed.daemon("--source virtual:120");
    let layer = Socket::connect(&bed.address()).unwrap();
    layer.send(&packets("from-game")[0]).unwrap();
    let (packet, page) = receive(&layer);
    assert!(packet.starts_with(&packets("to-game")[0]));
    let page = Mapping::open(page.unwrap()).unwrap();
    let record = eventually("a grid", || page.read().filter(|it| it.note.is_some()));
    assert_eq!(record.cap, "60".parse().ok());
    await_control(&layer, 3, &[3, 0, 0, 0, 3, 0, 0, 0]);
}

#[test]
fn its_host_gives_a_game_keys_and_a_background_cap_and_hears_the_presses() {
    let bed = Bed::new();
    let _daemon = bed.daemon("--source host");
    let [layer, host, keys] = [(); 3].map(|()| Socket::connect(&bed.address()).unwrap());
    keys.send(&[54, 0]).unwrap();
    layer.send(&packets("from-game")[0]).unwrap();
    receive(&layer);
    let pid = std::process::id().to_le_bytes();
    let (chords, cap) = ([30; 16], [3, 0, 0, 0, 8, 0, 0, 0]);
    let set_controls: [&[u8]; 7] = [&[51, 0], &pid, &[1, 16], &chords, &[2, 8], &cap, &[0]];
    host.send(&set_controls.concat()).unwrap();
    assert_eq!(receive(&host).0, [64, 0]);
    await_control(&layer, 1, &chords);
    layer.send(&[7, 0, 1, 0]).unwrap();
    await_control(&layer, 3, &cap);
    layer.send(&[8, 0, 2]).unwrap();
    assert_eq!(receive(&keys).0, [&[71, 0][..], &pid, &[2]].concat());
}
