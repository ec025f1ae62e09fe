//! `pNext` chains: the one place that reads and edits them.
//!
//! What a game passes in is never written to. To take a node out, those before it are copied.

#![allow(unsafe_code)]

use crate::newer;
use ash::vk::{self, StructureType, TaggedStructure};
use std::ffi::c_void;
use std::io::Read;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;

pub type Node = vk::BaseOutStructure<'static>;

/// The slice behind one of Vulkan's count-and-pointer pairs, whose pointer may be null when empty.
///
/// # Safety
/// A `pointer` that is not null has `count` elements that outlive `'a`.
pub unsafe fn slice<'a, T>(pointer: *const T, count: u32) -> &'a [T] {
    if pointer.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(pointer, count as usize) }
}

/// # Safety
/// `pointer` has `count` elements that are the caller's to write for `'a`.
pub unsafe fn slice_mut<'a, T>(pointer: *mut T, count: u32) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(pointer, count as usize) }
}

#[derive(Clone, Copy)]
pub struct Chain<'a>(*mut Node, PhantomData<&'a Node>);

impl<'a> Chain<'a> {
    /// # Safety
    /// `first` is null, or a chain that is valid for `'a`.
    pub unsafe fn new(first: *const c_void) -> Self {
        Self(first.cast_mut().cast(), PhantomData)
    }

    pub fn as_ptr(self) -> *const c_void {
        self.0.cast()
    }

    pub fn nodes(self) -> impl Iterator<Item = (StructureType, *mut Node)> {
        let mut next = self.0;
        std::iter::from_fn(move || {
            // SAFETY: every node starts with its type and the next one's address.
            let header = unsafe { next.as_ref() }?;
            Some((header.s_type, std::mem::replace(&mut next, header.p_next)))
        })
    }

    pub fn find<T: TaggedStructure>(self) -> Option<&'a T> {
        let (_, node) = self.nodes().find(|node| node.0 == T::STRUCTURE_TYPE)?;
        // SAFETY: the tag is `T`'s own.
        Some(unsafe { &*node.cast() })
    }

    /// Copies of the nodes up to the last unwanted one, then the game's own. `None` if `copies`
    /// cannot take one of them.
    #[inline(always)]
    pub fn without(self, unwanted: &[StructureType], copies: &'a mut impl Copies) -> Option<Self> {
        let mut left = self.nodes().filter(|it| unwanted.contains(&it.0)).count();
        let mut head = self.0;
        let mut tail = &raw mut head;
        for (s_type, node) in self.nodes() {
            // SAFETY: the node is valid, and `tail` points into `head` or a copy.
            unsafe {
                if left == 0 {
                    break;
                } else if unwanted.contains(&s_type) {
                    left -= 1;
                    *tail = (*node).p_next;
                } else {
                    *tail = copies.copy(s_type, node)?;
                    tail = &raw mut (**tail).p_next;
                }
            }
        }
        Some(Self(head, PhantomData))
    }

    /// Puts one of the layer's own nodes in front.
    pub fn with<T: TaggedStructure>(self, node: &'a mut T) -> Self {
        let node = std::ptr::from_mut(node).cast::<Node>();
        // SAFETY: a tagged structure starts as every node does.
        unsafe { (*node).p_next = self.0 };
        Self(node, PhantomData)
    }
}

/// Keeps the nodes of some types out of a query's results while `call` fills in the rest. Gives
/// those nodes, which are back in their places.
///
/// # Safety
/// `results` starts a valid chain that the game has passed to be written to.
pub unsafe fn hiding<R>(
    results: *mut Node,
    hidden: &[StructureType],
    call: impl FnOnce() -> R,
) -> (R, Vec<*mut Node>) {
    // SAFETY: the caller's promise.
    unsafe {
        let all = Vec::from_iter(Chain::new(results.cast()).nodes());
        let link = |nodes: &[(StructureType, *mut Node)]| {
            (nodes.iter().rev()).fold(std::ptr::null_mut(), |next, &(_, node)| {
                (*node).p_next = next;
                node
            })
        };
        let (out, kept): (Vec<_>, Vec<_>) = all.iter().partition(|it| hidden.contains(&it.0));
        link(&kept);
        let result = call();
        link(&all);
        (result, out.iter().map(|it| it.1).collect())
    }
}

/// Room for copies of nodes, which stay for as long as it stays in place.
pub trait Copies {
    /// # Safety
    /// `node` is valid, and of that type.
    unsafe fn copy(&mut self, s_type: StructureType, node: *const Node) -> Option<*mut Node>;
}

/// On the stack, for the kinds of node that may extend a swapchain, a present or a submission.
pub struct KnownCopies {
    used: usize,
    words: [MaybeUninit<u64>; 64],
}

impl KnownCopies {
    pub fn new() -> Self {
        Self {
            used: 0,
            words: [MaybeUninit::uninit(); 64],
        }
    }
}

impl Copies for KnownCopies {
    unsafe fn copy(&mut self, s_type: StructureType, node: *const Node) -> Option<*mut Node> {
        macro_rules! sizes {
            ($($module:ident: $($node:ident)*;)*) => {
                [$($(($module::$node::STRUCTURE_TYPE, size_of::<$module::$node>()),)*)*]
            };
        }
        const SIZES: &[(StructureType, usize)] = &sizes!(
            vk: DeviceGroupSwapchainCreateInfoKHR ImageCompressionControlEXT ImageFormatListCreateInfo
            SurfaceFullScreenExclusiveInfoEXT SwapchainCounterCreateInfoEXT
            SwapchainDisplayNativeHdrCreateInfoAMD SwapchainLatencyCreateInfoNV
            SwapchainPresentBarrierCreateInfoNV SwapchainPresentScalingCreateInfoEXT
            SwapchainPresentModesCreateInfoEXT
            DeviceGroupPresentInfoKHR DisplayPresentInfoKHR FrameBoundaryEXT PresentIdKHR
            PresentRegionsKHR PresentTimesInfoGOOGLE SwapchainPresentFenceInfoEXT
            DeviceGroupSubmitInfo PerformanceQuerySubmitInfoKHR ProtectedSubmitInfo
            TimelineSemaphoreSubmitInfo;
            newer: PresentId2 PresentTimingsInfo;
        );
        let (_, bytes) = *SIZES.iter().find(|known| known.0 == s_type)?;
        let start = self.used;
        self.used += bytes.div_ceil(8);
        let copy = self.words.get_mut(start..self.used)?.as_mut_ptr();
        // SAFETY: the node has the size of its type, and the copy gets that much aligned space.
        unsafe { (copy.cast::<u8>()).copy_from_nonoverlapping(node.cast(), bytes) };
        Some(copy.cast())
    }
}

/// On the heap, for a device's features, of which every new Vulkan brings kinds of unknown size.
/// Each copy takes a page's worth, or as much of that as can be read.
#[derive(Default)]
pub struct AnyCopies(Vec<Box<Page>>);

#[repr(align(8))]
struct Page([u8; 4096]);

impl Copies for AnyCopies {
    unsafe fn copy(&mut self, _: StructureType, node: *const Node) -> Option<*mut Node> {
        const PAGE: usize = size_of::<Page>();
        // The kernel does the reading, and refuses where the layer's own read would fault.
        let (mut reader, writer) = std::io::pipe().ok()?;
        let (first, next) = (node.cast::<u8>(), node.addr() % PAGE);
        for (start, bytes) in [
            (first, PAGE - next),
            (first.wrapping_add(PAGE - next), next),
        ] {
            // SAFETY: `write` checks the range itself, and a pipe holds at least a page.
            unsafe { libc::write(writer.as_raw_fd(), start.cast(), bytes) };
        }
        drop(writer);
        self.0.push(Box::new(Page([0; PAGE])));
        let copy = &mut self.0.last_mut()?.0;
        (reader.read(copy).ok()? >= size_of::<Node>()).then(|| copy.as_mut_ptr().cast())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Modes = vk::SwapchainPresentModeInfoEXT<'static>;
    const MODES: [StructureType; 1] = [Modes::STRUCTURE_TYPE];

    fn unknown() -> Node {
        Node {
            s_type: StructureType::from_raw(1_999_999_000),
            ..Node::default()
        }
    }

    fn empty() -> Chain<'static> {
        Chain(std::ptr::null_mut(), PhantomData)
    }

    #[test]
    fn nodes_are_left_out_of_a_copy_and_the_games_chain_is_untouched() {
        let (mut after, mut modes) = (unknown(), Modes::default());
        let mut ids = vk::PresentIdKHR::default().present_ids(&[41]);
        let mut regions = vk::PresentRegionsKHR::default();
        let games = (Chain(&raw mut after, PhantomData).with(&mut modes))
            .with(&mut ids)
            .with(&mut regions);
        let before = Vec::from_iter(games.nodes());
        let mut copies = KnownCopies::new();
        let unwanted = [MODES[0], StructureType::PRESENT_REGIONS_KHR];
        let chain = games.without(&unwanted, &mut copies).unwrap();
        assert!(Vec::from_iter(chain.nodes().skip(1)) == before[3..]);
        assert_eq!(chain.find::<vk::PresentIdKHR>().unwrap().swapchain_count, 1);
        assert!(Vec::from_iter(games.nodes()) == before);
    }

    #[test]
    fn an_unknown_node_matters_only_before_one_that_is_to_go() {
        let (mut before, mut modes) = (unknown(), Modes::default());
        let without = |first: *mut Node| {
            let mut copies = KnownCopies::new();
            (Chain(first, PhantomData).without(&MODES, &mut copies)).map(|chain| chain.0)
        };
        assert_eq!(without(&raw mut before), Some(&raw mut before));
        before.p_next = empty().with(&mut modes).0;
        assert_eq!(without(&raw mut before), None);
    }

    #[test]
    fn a_node_of_any_size_is_copied_even_from_the_end_of_what_is_mapped() {
        const SPAN: usize = 1 << 16;
        let mut modes = Modes::default();
        let p_next = empty().with(&mut modes).0;
        // SAFETY: all that is touched lies in the first two thirds of the mapping.
        unsafe {
            let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE);
            let start = libc::mmap(
                empty().0.cast(),
                3 * SPAN,
                access,
                flags | libc::MAP_ANON,
                -1,
                0,
            );
            libc::mprotect(start.add(2 * SPAN), SPAN, libc::PROT_NONE);
            for at in [SPAN - 64, 2 * SPAN - 512] {
                let node = start.add(at).cast::<Node>();
                node.write(Node {
                    p_next,
                    ..unknown()
                });
                node.cast::<u8>().add(511).write(77);
                let mut copies = AnyCopies::default();
                let chain = Chain::new(node.cast())
                    .without(&MODES, &mut copies)
                    .unwrap();
                assert_eq!(
                    (chain.nodes().count(), *chain.0.cast::<u8>().add(511)),
                    (1, 77)
                );
            }
        }
    }
}
