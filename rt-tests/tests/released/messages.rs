//! What the first release sent over its socket.

use crate::{assert_includes, kept_text, leaves};
use serde_json::{Value, json};
use vpace_rt_daemon::{Fate, Host, Status};
use vpace_rt_tests::harness::{Bed, eventually};
use vpace_uapi::control::{Reply, Request};
use vpace_uapi::message::{FromGame, ToGame};
use vpace_uapi::os::Socket;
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
    for (pointer, _) in leaves(&then) {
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
