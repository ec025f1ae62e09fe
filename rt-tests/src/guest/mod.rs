//! `vpace-guest`: a real, scripted Vulkan or OpenGL game. `docs/testing.md` describes it.

mod command;
mod counter;
mod fork;
mod game_like;
mod gpu;
mod kinds;
mod latency;
mod load;
mod opengl;
mod opengl_options;
mod options;
mod present_wait;
mod record;
mod renderer;
mod script;
mod shapes;
mod swapchain;
mod translator;
mod translator_settings;
mod uneven;
mod window;
mod work;

pub use kinds::Shape;
pub use options::Options;
pub use record::{Frame, Summary, read_record};
pub(crate) use renderer::FIRST_COLOUR;
pub use uneven::Uneven;
pub use work::{Stall, Work};

use anyhow::Result;
use command::Commands;
use gpu::{Device, Instance};
use kinds::Share;
use record::Recorder;
use renderer::Renderer;
use script::Script;
use shapes::Game;

pub fn run(mut options: Options) -> Result<Summary> {
    if let Some(path) = &options.replay {
        options.work = Work::replay(path)?;
    }
    if let (Work::Replay(costs), None, None) = (&options.work, options.frames, options.seconds) {
        options.frames = Some(costs.len() as u64);
    }
    let recorder = Recorder::new(options.record.as_deref())?;
    let commands = Commands::default();
    if options.commands {
        commands.follow_stdin();
    }
    for round in 0..options.rounds {
        let play = || match options.opengl.binding {
            Some(_) => opengl::play_round(round, &options, &commands, &recorder),
            None => play_round(round, &options, &commands, &recorder),
        };
        if round > 0 && options.fork_rounds {
            fork::in_child(play)?;
        } else {
            play()?;
        }
    }
    recorder.summary()
}

/// Loads Vulkan, runs the script on each thread, and unloads it.
fn play_round(
    round: u32,
    options: &Options,
    commands: &Commands,
    recorder: &Recorder,
) -> Result<()> {
    let first = Device::new(Instance::new(options)?, options)?;
    let play = |thread| {
        let device = match (thread, options.share) {
            (0, _) | (_, Share::Device) => first.clone(),
            (_, Share::Instance) => Device::new(first.instance.clone(), options)?,
            (_, Share::Nothing) => Device::new(Instance::new(options)?, options)?,
        };
        let frame = Frame {
            round,
            thread,
            ..Frame::default()
        };
        let renderer = Renderer::new(device, options, frame)?;
        Game {
            options,
            renderer,
            recorder,
        }
        .play(Script::new(options, commands, thread))
    };
    let play = |thread| play(thread).inspect_err(|_| commands.quit());
    std::thread::scope(|scope| {
        let others = Vec::from_iter((1..options.threads).map(|n| scope.spawn(move || play(n))));
        play(0)?;
        (others.into_iter()).try_for_each(|thread| thread.join().expect("no thread panics"))
    })
}
