//! The game's loop: read input, work, and swap each window.

use super::canvas::Canvas;
use super::egl::Egl;
use super::glx::Glx;
use super::library::{Pointer, call};
use crate::guest::command::Commands;
use crate::guest::fork;
use crate::guest::opengl_options::Binding;
use crate::guest::options::Options;
use crate::guest::record::{Frame, Recorder};
use crate::guest::script::Script;
use crate::guest::window::Window;
use crate::guest::work::{pass_time_until, work_for};
use anyhow::{Result, ensure};
use std::ffi::c_uint;
use vpace_uapi::PresentMode;
use vpace_uapi::os::now;

const COLOR_BUFFER: c_uint = 0x4000;

struct View {
    canvas: Box<dyn Canvas>,
    window: Window,
    mode: Option<PresentMode>,
}

struct Game<'a> {
    options: &'a Options,
    recorder: &'a Recorder,
    views: Vec<View>,
    /// What every frame's record begins as.
    blank: Frame,
}

pub fn play_round(
    round: u32,
    options: &Options,
    commands: &Commands,
    recorder: &Recorder,
) -> Result<()> {
    let play = |thread| {
        let blank = Frame {
            round,
            thread,
            ..Frame::default()
        };
        let game = Game {
            options,
            recorder,
            views: Vec::new(),
            blank,
        };
        (game.play(Script::new(options, commands, thread))).inspect_err(|_| commands.quit())
    };
    std::thread::scope(|scope| {
        let others = Vec::from_iter((1..options.threads).map(|n| scope.spawn(move || play(n))));
        play(0)?;
        (others.into_iter()).try_for_each(|thread| thread.join().expect("no thread panics"))
    })
}

fn on_another_thread(job: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    std::thread::scope(|scope| scope.spawn(job).join().expect("no thread panics"))
}

impl Game<'_> {
    fn play(mut self, mut script: Script) -> Result<()> {
        self.open()?;
        while let Some(act) = script.act() {
            match act.loading {
                true => on_another_thread(|| self.play_act(&mut script))?,
                false => self.play_act(&mut script)?,
            }
        }
        self.close()
    }

    fn open(&mut self) -> Result<()> {
        let options = self.options;
        for _ in 0..options.windows {
            let window = Window::open(options.platform(), options.size)?;
            let canvas: Box<dyn Canvas> = match options.opengl.binding {
                Some(Binding::Glx) => Box::new(Glx::new(&options.opengl, window.native())?),
                _ => Box::new(Egl::new(
                    &options.opengl,
                    window.native(),
                    options.size.into(),
                )?),
            };
            self.views.push(View {
                canvas,
                window,
                mode: None,
            });
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.views
            .drain(..)
            .try_for_each(|view| view.canvas.close())
    }

    fn play_act(&mut self, script: &mut Script) -> Result<()> {
        while let Some(plan) = script.next(now()) {
            if plan.remake.is_some() {
                self.close()?;
                self.open()?;
                self.blank.swapchain += 1;
            }
            if self.options.fork_at == Some(plan.frame) {
                fork::in_child(|| Ok(()))?;
            }
            pass_time_until(plan.not_before);
            let start_ns = work_for(plan.work).as_ns();
            let mut frame = Frame {
                frame: plan.frame,
                start_ns,
                work_ns: plan.work.as_ns() as u64,
                asked_ns: start_ns,
                acquired_ns: start_ns,
                ..self.blank
            };
            pass_time_until(plan.present_not_before);
            for view in &mut self.views {
                view.draw(plan.mode)?;
                frame.submitted_ns = now().as_ns();
                match self.options.opengl.swap_elsewhere {
                    true => {
                        let canvas = &view.canvas;
                        on_another_thread(|| canvas.swap(false))?
                    }
                    false => view.canvas.swap(true)?,
                }
                frame.presented_ns = now().as_ns();
            }
            self.recorder.add(&frame)?;
        }
        self.views[0].canvas.make_current(false)
    }
}

impl View {
    fn draw(&mut self, mode: PresentMode) -> Result<()> {
        self.window.poll()?;
        self.canvas.make_current(true)?;
        if self.mode.replace(mode) != Some(mode) {
            self.canvas.set_interval(match mode {
                PresentMode::Fifo => 1,
                PresentMode::Relaxed => -1,
                PresentMode::Mailbox | PresentMode::Immediate => 0,
            })?;
        }
        // SAFETY: these are the functions' types, and a context is current.
        let error = unsafe {
            call!(self.canvas.library(), c"glClear", (COLOR_BUFFER) -> ());
            call!(self.canvas.library(), c"glGetError", () -> c_uint)
        };
        ensure!(error == 0, "OpenGL has the error {error:#x}");
        Ok(())
    }
}
