//! A surface, a swapchain, and the drawing of one image.

#![allow(unsafe_code)]

use super::gpu::{Device, Instance, PresentWait};
use super::kinds::{Call, Latency, Shape};
use super::options::Options;
use super::present_wait::Waits;
use super::window::Window;
use anyhow::{Context, Result, ensure};
use ash::{prelude::VkResult, vk};
use std::{collections::VecDeque, sync::Arc};
use vpace_test_layers::extensions::{
    PRESENT_TIMING_FLAG, UNKNOWN_MODE, UnknownNode, WAIT_2_SWAPCHAIN_FLAGS,
};

/// Must be dropped before its window.
pub struct Surface {
    raw: vk::SurfaceKHR,
    instance: Arc<Instance>,
}

impl Surface {
    /// # Safety
    /// The window must outlive the surface.
    pub unsafe fn new(window: &Window, instance: &Arc<Instance>) -> Result<Self> {
        Ok(Self {
            // SAFETY: the caller keeps the window, and this keeps the instance.
            raw: unsafe { window.surface(instance) }?,
            instance: instance.clone(),
        })
    }

    fn low_latency_modes(&self, device: &Device) -> VkResult<Vec<vk::PresentModeKHR>> {
        let instance = &device.instance;
        let surfaces =
            ash::khr::get_surface_capabilities2::Instance::new(&instance.entry, &instance.raw);
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(self.raw);
        let mut modes = [vk::PresentModeKHR::SHARED_DEMAND_REFRESH; 8];
        let mut node = vk::LatencySurfaceCapabilitiesNV::default().present_modes(&mut modes);
        let mut all = vk::SurfaceCapabilities2KHR::default().push_next(&mut node);
        // SAFETY: the surface is live, and the array has room for its count.
        unsafe {
            surfaces.get_physical_device_surface_capabilities2(device.physical, &info, &mut all)
        }?;
        let count = node.present_mode_count as usize;
        Ok(modes[..count].into())
    }

    pub fn offers(&self, device: &Device, mode: vk::PresentModeKHR) -> VkResult<bool> {
        let surfaces = &self.instance.surfaces;
        // SAFETY: the handles are live and of one instance.
        unsafe { surfaces.get_physical_device_surface_present_modes(device.physical, self.raw) }
            .map(|offered| offered.contains(&mode))
    }

    /// The modes among which a swapchain made with `mode` can change.
    pub fn compatible_modes(
        &self,
        device: &Device,
        mode: vk::PresentModeKHR,
    ) -> Result<Vec<vk::PresentModeKHR>> {
        let Some(surfaces) = (self.instance.surfaces2.as_ref()).filter(|_| device.names_modes)
        else {
            return Ok(Vec::new());
        };
        let mut asked = vk::SurfacePresentModeEXT::default().present_mode(mode);
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default()
            .surface(self.raw)
            .push_next(&mut asked);
        let mut modes = [mode; 8];
        let mut answer =
            vk::SurfacePresentModeCompatibilityEXT::default().present_modes(&mut modes);
        let mut capabilities = vk::SurfaceCapabilities2KHR::default().push_next(&mut answer);
        // SAFETY: the handles are live, and the answer has the room that it claims.
        unsafe {
            surfaces.get_physical_device_surface_capabilities2(
                device.physical,
                &info,
                &mut capabilities,
            )
        }?;
        let count = answer.present_mode_count as usize;
        Ok(modes[..count].to_vec())
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its swapchains hold references to it.
        unsafe { self.instance.surfaces.destroy_surface(self.raw, None) }
    }
}

/// What one frame in flight needs.
#[derive(Clone, Copy)]
struct Slot {
    acquired: vk::Semaphore,
    done: vk::Fence,
    commands: vk::CommandBuffer,
}

pub struct Swapchain {
    pub raw: vk::SwapchainKHR,
    /// Each image, with the semaphore that its present waits for.
    pub images: Vec<(vk::Image, vk::Semaphore)>,
    /// The modes that a present may name.
    pub modes: Vec<vk::PresentModeKHR>,
    pub presents: u64,
    pub waits: Waits,
    pub surface: Arc<Surface>,
    /// vkd3d-proton's timeline, once it has ended a frame.
    frame_ends: vk::Semaphore,
    pool: vk::CommandPool,
    /// In the order of their next use.
    free: VecDeque<Slot>,
    held: VecDeque<(u32, Slot)>,
    device: Arc<Device>,
}

impl Swapchain {
    /// It is made in the first of the `wanted` modes.
    pub fn new(
        device: &Arc<Device>,
        surface: Arc<Surface>,
        wanted: &[vk::PresentModeKHR],
        old: vk::SwapchainKHR,
        options: &Options,
    ) -> Result<Self> {
        let mode = wanted[0];
        let (surfaces, physical) = (&device.instance.surfaces, device.physical);
        // SAFETY: the handles are live and of one instance.
        let (supported, limits, formats) = unsafe {
            (
                surfaces.get_physical_device_surface_support(
                    physical,
                    device.family,
                    surface.raw,
                )?,
                surfaces.get_physical_device_surface_capabilities(physical, surface.raw)?,
                surfaces.get_physical_device_surface_formats(physical, surface.raw)?,
            )
        };
        ensure!(supported, "the device cannot present to this window");
        ensure!(
            surface.offers(device, mode)?,
            "the surface lacks that present mode"
        );
        let fewest = limits.min_image_count + options.hold - 1;
        let usual = match options.shape {
            Shape::Dxvk => fewest + 1,
            Shape::Vkd3d => fewest.max(3),
            _ => fewest,
        };
        let count = options.images.map_or(usual, |count| count as u32);
        ensure!(
            count >= fewest,
            "{count} images are too few: this needs {fewest}"
        );
        let extent = match limits.current_extent.width {
            u32::MAX => vk::Extent2D::default()
                .width(options.size.into())
                .height(options.size.into()),
            _ => limits.current_extent,
        };
        // The photodiode needs the bytes as they were written.
        let plain = formats
            .iter()
            .find(|it| it.format == vk::Format::B8G8R8A8_UNORM);
        let format = plain.filter(|_| options.photodiode).unwrap_or(&formats[0]);
        let mut info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(count)
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(mode)
            .clipped(true)
            .old_swapchain(old);
        if options.timed_presents.is_some() {
            info.flags |= PRESENT_TIMING_FLAG;
        }
        let mut latency = vk::SwapchainLatencyCreateInfoNV::default().latency_mode_enable(true);
        if options.latency == Some(Latency::Reflex) {
            ensure!(
                surface.low_latency_modes(device)?.contains(&mode),
                "no Reflex in this mode"
            );
            info = info.push_next(&mut latency);
        }
        if options.unknown_mode {
            info.present_mode = UNKNOWN_MODE;
        }
        if let Some(PresentWait::Second(_)) = device.present_wait {
            info.flags |= WAIT_2_SWAPCHAIN_FLAGS;
        }
        let mut modes = surface.compatible_modes(device, mode)?;
        modes.retain(|mode| wanted.contains(mode));
        let mut listed = vk::SwapchainPresentModesCreateInfoEXT::default().present_modes(&modes);
        if !modes.is_empty() {
            info = info.push_next(&mut listed);
        }
        let mut unknown = UnknownNode::default();
        if options.unknown_node.contains(&Call::Swapchain) {
            info = info.push_next(&mut unknown);
        }
        // SAFETY: `info` is within the surface's limits, and all that it points to is alive.
        let raw = unsafe { device.swapchains.create_swapchain(&info, None) };
        let mut swapchain = Self {
            raw: raw.context("vkCreateSwapchainKHR")?,
            images: Vec::new(),
            modes,
            presents: 0,
            waits: Waits::default(),
            surface,
            frame_ends: vk::Semaphore::null(),
            pool: vk::CommandPool::null(),
            free: VecDeque::new(),
            held: VecDeque::new(),
            device: device.clone(),
        };
        swapchain.equip(options.hold + 1)?;
        Ok(swapchain)
    }

    fn equip(&mut self, slots: u32) -> VkResult<()> {
        let device = &self.device.raw;
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(self.device.family);
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        // SAFETY: these only make objects, which the drop destroys.
        unsafe {
            for image in self.device.swapchains.get_swapchain_images(self.raw)? {
                let drawn = device.create_semaphore(&Default::default(), None)?;
                self.images.push((image, drawn));
            }
            self.pool = device.create_command_pool(&pool, None)?;
            let buffers = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(slots);
            for commands in device.allocate_command_buffers(&buffers)? {
                self.free.push_back(Slot {
                    acquired: device.create_semaphore(&Default::default(), None)?,
                    done: device.create_fence(&signalled, None)?,
                    commands,
                });
            }
        }
        Ok(())
    }

    pub fn images_held(&self) -> u32 {
        self.held.len() as u32
    }

    /// One call of either acquire. `Ok(true)` is `VK_SUBOPTIMAL_KHR`.
    pub fn acquire(&mut self, timeout: u64, second_call: bool) -> VkResult<bool> {
        let (slot, swapchains) = (self.free[0], &self.device.swapchains);
        let info = vk::AcquireNextImageInfoKHR::default()
            .swapchain(self.raw)
            .timeout(timeout)
            .semaphore(slot.acquired)
            .device_mask(1);
        // SAFETY: once its fence is signalled, nothing uses the slot's semaphore.
        let (image, suboptimal) = unsafe {
            (self.device.raw).wait_for_fences(&[slot.done], true, u64::MAX)?;
            if second_call {
                swapchains.acquire_next_image2(&info)?
            } else {
                swapchains.acquire_next_image(self.raw, timeout, slot.acquired, info.fence)?
            }
        };
        self.free.pop_front();
        self.held.push_back((image, slot));
        Ok(suboptimal)
    }

    /// Clears the image held longest. Gives its index, and the semaphore for its present.
    pub fn draw(
        &mut self,
        float32: [f32; 4],
        reflex_id: Option<u64>,
    ) -> VkResult<(u32, vk::Semaphore)> {
        use vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

        let (index, slot) = self.held.pop_front().expect("an image is held");
        self.free.push_back(slot);
        let (device, (image, drawn)) = (&self.device.raw, self.images[index as usize]);
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(whole);
        let before = barrier
            .dst_access_mask(Access::TRANSFER_WRITE)
            .new_layout(Layout::TRANSFER_DST_OPTIMAL);
        let after = barrier
            .src_access_mask(Access::TRANSFER_WRITE)
            .old_layout(Layout::TRANSFER_DST_OPTIMAL)
            .new_layout(Layout::PRESENT_SRC_KHR);
        let (waits, commands, signals) = ([slot.acquired], [slot.commands], [drawn]);
        let mut submit = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&[Stage::TRANSFER])
            .command_buffers(&commands)
            .signal_semaphores(&signals);
        let mut named =
            vk::LatencySubmissionPresentIdNV::default().present_id(reflex_id.unwrap_or(0));
        if reflex_id.is_some() {
            submit = submit.push_next(&mut named);
        }
        // SAFETY: the acquire waited for this slot's last use, the image is ours, and the queue
        // is locked.
        unsafe {
            let transition = |barrier, to| {
                let flags = vk::DependencyFlags::empty();
                device.cmd_pipeline_barrier(
                    slot.commands,
                    Stage::TRANSFER,
                    to,
                    flags,
                    &[],
                    &[],
                    &[barrier],
                );
            };
            device.begin_command_buffer(slot.commands, &Default::default())?;
            transition(before, Stage::TRANSFER);
            let colour = vk::ClearColorValue { float32 };
            device.cmd_clear_color_image(
                slot.commands,
                image,
                before.new_layout,
                &colour,
                &[whole],
            );
            transition(after, Stage::BOTTOM_OF_PIPE);
            device.end_command_buffer(slot.commands)?;
            device.reset_fences(&[slot.done])?;
            device.queue_submit(*self.device.queue.lock().unwrap(), &[submit], slot.done)?;
        }
        Ok((index, drawn))
    }

    /// As vkd3d-proton does after each present. Gives the timeline that will reach `number`.
    pub fn end_frame(&mut self, number: u64) -> VkResult<vk::Semaphore> {
        let device = &self.device.raw;
        let mut timeline =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: the queue is locked, and the drop destroys the semaphore once it is idle.
        unsafe {
            if self.frame_ends == vk::Semaphore::null() {
                let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
                self.frame_ends = device.create_semaphore(&info, None)?;
            }
            let signals = [vk::SemaphoreSubmitInfo::default()
                .semaphore(self.frame_ends)
                .value(number)
                .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
            let batch = vk::SubmitInfo2::default().signal_semaphore_infos(&signals);
            device.queue_submit2(
                *self.device.queue.lock().unwrap(),
                &[batch],
                vk::Fence::null(),
            )?;
        }
        Ok(self.frame_ends)
    }

    pub fn wait_until_drawn(&self, frames_back: usize) -> VkResult<()> {
        let last = self.free[self.free.len() - frames_back];
        // SAFETY: the fence is live, and signalled or submitted.
        unsafe { (self.device.raw).wait_for_fences(&[last.done], true, u64::MAX) }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.waits.drain();
        let device = &self.device.raw;
        // A semaphore may not be destroyed while an acquire has yet to signal it.
        let pending = Vec::from_iter(self.held.iter().map(|(_, slot)| slot.acquired));
        let stages = vec![vk::PipelineStageFlags::TRANSFER; pending.len()];
        let submit = vk::SubmitInfo::default()
            .wait_semaphores(&pending)
            .wait_dst_stage_mask(&stages);
        // SAFETY: the queue is locked while used, and idle or lost before anything is destroyed.
        unsafe {
            let queue = self.device.queue.lock().unwrap();
            let _ = device.queue_submit(*queue, &[submit], vk::Fence::null());
            let _ = device.queue_wait_idle(*queue);
            drop(queue);
            self.device.swapchains.destroy_swapchain(self.raw, None);
            for slot in (self.free.iter()).chain(self.held.iter().map(|(_, slot)| slot)) {
                device.destroy_semaphore(slot.acquired, None);
                device.destroy_fence(slot.done, None);
            }
            for &(_, drawn) in &self.images {
                device.destroy_semaphore(drawn, None);
            }
            device.destroy_semaphore(self.frame_ends, None);
            device.destroy_command_pool(self.pool, None);
        }
    }
}
