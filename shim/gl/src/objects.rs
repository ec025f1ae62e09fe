//! The program and its libraries, and which definition of a name each would find without this one.
//!
//! An exported hook takes every linked call of its name, also from a plug-in whose own OpenGL is not
//! in the global scope. So the linker's search is made again, past this library.

use crate::linker::{self, Pointer};
use std::ffi::{CStr, CString, c_char, c_int};
use std::ops::Range;

/// In the order in which they were loaded, which begins with the program.
pub struct Objects(Vec<Object>);

struct Object {
    path: CString,
    segments: Vec<Range<usize>>,
    /// The file names of the libraries that it links.
    needs: Vec<CString>,
    /// Its symbols have the name that is asked about.
    names_it: bool,
}

/// An entry of an ELF dynamic section.
#[repr(C)]
struct Dynamic {
    tag: usize,
    value: usize,
}

const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;
const DT_STRSZ: usize = 10;

impl Object {
    /// # Safety
    /// The linker is giving `info` to a callback.
    unsafe fn read(info: &libc::dl_phdr_info, name: &CStr) -> Self {
        let base = info.dlpi_addr as usize;
        // SAFETY: the caller's promise. A dynamic section ends with a tag of 0.
        unsafe {
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let segments = |kind| {
                let wanted = headers.iter().filter(move |it| it.p_type == kind);
                wanted
                    .map(|it| base + it.p_vaddr as usize..base + (it.p_vaddr + it.p_memsz) as usize)
            };
            let values = |tag| {
                let first = segments(libc::PT_DYNAMIC).map(|it| it.start as *const Dynamic);
                let entries = first.flat_map(|first| (0..).map(move |at| &*first.add(at)));
                (entries.take_while(|it| it.tag != 0))
                    .filter_map(move |it| (it.tag == tag).then_some(it.value))
            };
            // The linker adds the base only where it can write to the section.
            let start = values(DT_STRTAB)
                .next()
                .map_or(0, |it| if it < base { base + it } else { it });
            let (start, size) = (start as *const c_char, values(DT_STRSZ).next().unwrap_or(0));
            let name = name.to_bytes_with_nul();
            Self {
                path: CStr::from_ptr(info.dlpi_name).into(),
                segments: segments(libc::PT_LOAD).collect(),
                needs: values(DT_NEEDED)
                    .map(|at| CStr::from_ptr(start.add(at)).into())
                    .collect(),
                names_it: size > 0
                    && !libc::memmem(start.cast(), size, name.as_ptr().cast(), name.len())
                        .is_null(),
            }
        }
    }

    fn links(&self, other: &Self) -> bool {
        let file = |path: &CString| {
            path.to_bytes()
                .rsplit(|it| *it == b'/')
                .next()
                .map(Vec::from)
        };
        self.needs.iter().any(|it| file(it) == file(&other.path))
    }

    /// In itself and in all that it links.
    fn search(&self, name: &CStr) -> Option<Pointer> {
        linker::in_library(&self.path, name)
    }
}

/// Calls `visit` for each object until it gives false. None is unloaded meanwhile.
fn each_object<F: FnMut(&libc::dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&libc::dl_phdr_info) -> bool>(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: Pointer,
    ) -> c_int {
        // SAFETY: the linker describes an object, and passes on the closure below.
        c_int::from(unsafe { !(*visit.cast::<F>())(&*info) })
    }
    // SAFETY: `call` takes this closure.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

/// Changes whenever a library is loaded or unloaded.
pub fn generation() -> usize {
    let mut changes = 0;
    each_object(|info| {
        changes = (info.dlpi_adds + info.dlpi_subs) as usize;
        false
    });
    changes
}

impl Objects {
    /// For questions about `name`.
    pub fn list(name: &CStr) -> Self {
        let mut all = Vec::new();
        each_object(|info| {
            // SAFETY: this is such a callback.
            all.push(unsafe { Object::read(info, name) });
            true
        });
        Self(all)
    }

    /// The place in the order of the one that holds `address`.
    pub fn place_of(&self, address: Pointer) -> Option<usize> {
        let holds = |it: &Object| it.segments.iter().any(|it| it.contains(&address.addr()));
        self.0.iter().position(holds)
    }

    /// What the object at `place` would bind `name` to.
    pub fn seen_from(&self, place: usize, name: &CStr) -> Option<Pointer> {
        // A library has the scope of whatever it was loaded for.
        let loader = |&at: &usize| self.0[..at].iter().position(|it| it.links(&self.0[at]));
        let root = std::iter::successors(Some(place), loader).last()?;
        let global = linker::next_global(name);
        // What joined the global scope later does not take over what is bound.
        (global.filter(|it| root == 0 || self.place_of(*it) < Some(root)))
            .or_else(|| self.0[root].search(name))
            .or(global)
    }

    /// Where a linked call would have gone that returns to `caller`. After a tail call that is not
    /// who made it, so whoever else links the name comes next.
    pub fn linked_from(&self, caller: Pointer, name: &CStr) -> Option<Pointer> {
        let caller = self.place_of(caller).filter(|at| self.0[*at].names_it);
        let others = (0..self.0.len()).rev().filter(|at| self.0[*at].names_it);
        let imported = |at| (self.seen_from(at, name)).filter(|it| self.place_of(*it) != Some(at));
        (caller.and_then(|at| self.seen_from(at, name)))
            .or_else(|| {
                others
                    .filter(|at| Some(*at) != self.own_place())
                    .find_map(imported)
            })
            .or_else(|| self.anywhere(name))
    }

    pub fn own_place(&self) -> Option<usize> {
        self.place_of(generation as Pointer)
    }

    /// The first definition, in whatever scope.
    pub fn anywhere(&self, name: &CStr) -> Option<Pointer> {
        let mut candidates = self.0.iter().filter(|it| it.names_it);
        linker::next_global(name).or_else(|| candidates.find_map(|it| it.search(name)))
    }
}
