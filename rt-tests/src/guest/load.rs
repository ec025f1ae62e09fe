//! Real work for the GPU: as many fills of a buffer as take the time that is asked for.

#![allow(unsafe_code)]

use super::gpu::Device;
use anyhow::{Context, Result};
use ash::vk;
use std::sync::Arc;
use vpace_uapi::{Span, os::now};

const BYTES: u64 = 16 << 20;
/// A GPU needs this long under load to raise its clocks.
const CALIBRATION: Span = Span::from_ms(500);

pub struct Load {
    device: Arc<Device>,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

impl Load {
    pub fn new(device: Arc<Device>, length: Span, known_fills: Option<u32>) -> Result<Self> {
        let (raw, vulkan) = (&device.raw, &device.instance.raw);
        let buffer = vk::BufferCreateInfo::default()
            .size(BYTES)
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(device.family);
        // SAFETY: the device is live, and the memory is made for the buffer.
        let load = unsafe {
            let name = vulkan.get_physical_device_properties(device.physical);
            println!("gpu {}", name.device_name_as_c_str()?.to_string_lossy());
            let buffer = raw.create_buffer(&buffer, None)?;
            let needs = raw.get_buffer_memory_requirements(buffer);
            let kinds = vulkan.get_physical_device_memory_properties(device.physical);
            let suits = |&kind: &u32| {
                let flags = kinds.memory_types[kind as usize].property_flags;
                needs.memory_type_bits >> kind & 1 == 1
                    && flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            };
            let kind = (0..kinds.memory_type_count)
                .find(suits)
                .context("the GPU has no memory of its own")?;
            let memory = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind);
            let memory = raw.allocate_memory(&memory, None)?;
            raw.bind_buffer_memory(buffer, memory, 0)?;
            let pool = raw.create_command_pool(&pool, None)?;
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = raw.allocate_command_buffers(&one)?[0];
            Self {
                device,
                buffer,
                memory,
                pool,
                commands,
            }
        };
        let (mut fills, end) = (1.0, now() + CALIBRATION);
        while now() < end && known_fills.is_none() {
            load.record(fills as u32)?;
            let began = now();
            load.submit()?;
            load.wait()?;
            let scale = length.ratio(now() - began);
            // By halves, so that one stall does not set the cost.
            fills = (fills * scale.sqrt()).max(1.0);
        }
        let fills = known_fills.unwrap_or(fills.round() as u32);
        println!("fills {fills}");
        load.record(fills)?;
        Ok(load)
    }

    fn record(&self, fills: u32) -> Result<()> {
        let (raw, stage) = (&self.device.raw, vk::PipelineStageFlags::TRANSFER);
        let usage = vk::CommandBufferUsageFlags::SIMULTANEOUS_USE;
        let written = vk::AccessFlags::TRANSFER_WRITE;
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(written)];
        // SAFETY: the queue is idle, so nothing uses the commands.
        unsafe {
            raw.reset_command_pool(self.pool, Default::default())?;
            raw.begin_command_buffer(
                self.commands,
                &vk::CommandBufferBeginInfo::default().flags(usage),
            )?;
            for fill in 0..fills {
                raw.cmd_fill_buffer(self.commands, self.buffer, 0, BYTES, fill);
                raw.cmd_pipeline_barrier(
                    self.commands,
                    stage,
                    stage,
                    Default::default(),
                    &barrier,
                    &[],
                    &[],
                );
            }
            Ok(raw.end_command_buffer(self.commands)?)
        }
    }

    pub fn submit(&self) -> Result<()> {
        let commands = [self.commands];
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        let queue = self.device.queue.lock().unwrap();
        // SAFETY: the queue is locked, and the commands may be pending several times.
        Ok(unsafe { (self.device.raw).queue_submit(*queue, &[batch], vk::Fence::null()) }?)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the queue is locked.
        Ok(unsafe { (self.device.raw).queue_wait_idle(*self.device.queue.lock().unwrap()) }?)
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        let _ = self.wait();
        // SAFETY: the queue is idle or lost.
        unsafe {
            self.device.raw.destroy_command_pool(self.pool, None);
            self.device.raw.destroy_buffer(self.buffer, None);
            self.device.raw.free_memory(self.memory, None);
        }
    }
}
