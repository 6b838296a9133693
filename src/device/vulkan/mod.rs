//! What Halide's Vulkan back end needs in order to be right.
//!
//! Its allocator cuts regions from blocks. When a request is no multiple of the driver's
//! alignment, it aligns the start of the remainder without shortening it. The remainder then
//! overlaps its neighbour or the block's end, or with the default settings the request is cut
//! short to make up for it. No setting rounds requests. But each one, for an intermediate or a
//! staging buffer too, is first put to the driver's `vkGetBufferMemoryRequirements`, so we stand
//! in for that function and round its answer up, as most drivers do.

pub(super) mod crops;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, Once};

use super::back_ends::GetSymbol;
use crate::hooks::lock;
use crate::runtime::{halide_buffer_t, halide_get_library_symbol_t};

type Handle = *mut c_void;
type LookUp = unsafe extern "system" fn(Handle, *const c_char) -> *mut c_void;

pub(super) struct Functions {
    pub get_symbol: GetSymbol,
    pub set_symbol_hook:
        unsafe extern "C" fn(halide_get_library_symbol_t) -> halide_get_library_symbol_t,
    pub stock_symbol_hook: GetSymbol,
    pub release_unused: unsafe extern "C" fn(*mut c_void) -> c_int,
}

/// `VkMemoryRequirements`.
#[repr(C)]
struct Requirements {
    size: u64,
    alignment: u64,
    memory_types: u32,
}

/// `VkMemoryAllocateInfo`.
#[repr(C)]
struct AllocateInfo {
    structure_type: u32,
    next: *const c_void,
    size: u64,
    memory_type: u32,
}

/// `VkExtensionProperties`.
#[repr(C)]
#[derive(Clone)]
struct Extension {
    name: [u8; 256],
    version: u32,
}

// The functions that ours stand in for. Each is stored before ours is handed out.
static SYMBOL_HOOK: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static INSTANCE_LOOK_UP: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static DEVICE_LOOK_UP: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static REQUIREMENTS: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static ALLOCATE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

static HAS_ROUNDED: AtomicBool = AtomicBool::new(false);

/// The bytes that the allocator has taken from the driver since [`Functions::trim`] last looked.
static TAKEN: AtomicU64 = AtomicU64::new(0);

impl Functions {
    /// Puts our functions in the runtime's way. Returns whether a driver is there: without one
    /// the runtime aborts. The library is loaded, and no other thread of ours is in here.
    pub fn prepare(&self) -> bool {
        static HOOK: Once = Once::new();
        // SAFETY: ours keeps the hook's contract, and has a function to pass on to throughout.
        HOOK.call_once(|| unsafe {
            SYMBOL_HOOK.store(self.stock_symbol_hook as *mut c_void, SeqCst);
            if let Some(earlier) = (self.set_symbol_hook)(Some(library_symbol)) {
                SYMBOL_HOOK.store(earlier as *mut c_void, SeqCst);
            }
        });
        let needed = c"VK_KHR_get_physical_device_properties2";
        (self.instance_extensions().iter())
            .any(|extension| CStr::from_bytes_until_nul(&extension.name) == Ok(needed))
    }

    fn instance_extensions(&self) -> Vec<Extension> {
        type List = unsafe extern "system" fn(*const c_char, *mut u32, *mut Extension) -> i32;
        let name = c"vkEnumerateInstanceExtensionProperties";
        // SAFETY: this is that function's signature. It writes at most `count` entries.
        unsafe {
            let list = (self.get_symbol)(ptr::null_mut(), name.as_ptr());
            let Some(list) = transmute::<*mut c_void, Option<List>>(list) else {
                return Vec::new();
            };
            let mut count = 0;
            list(ptr::null(), &mut count, ptr::null_mut());
            let (name, version) = ([0; 256], 0);
            let mut extensions = vec![Extension { name, version }; count as usize];
            list(ptr::null(), &mut count, extensions.as_mut_ptr());
            extensions
        }
    }

    /// After an allocation: whether it went through our rounding.
    pub fn is_corrected(&self) -> bool {
        HAS_ROUNDED.load(SeqCst)
    }

    /// The allocator takes a new block for each size that no old one fits, and keeps them all.
    /// This frees the idle ones once they are several times what any one call has taken, so calls
    /// that repeat never lose their blocks. The device is open.
    pub fn trim(&self) -> c_int {
        const ALWAYS_KEPT: u64 = 32 << 20;
        /// Since the last trimming: all that was taken, and the most at a time.
        static GROWTH: Mutex<(u64, u64)> = Mutex::new((0, 0));

        let taken = TAKEN.swap(0, SeqCst);
        if taken == 0 {
            return 0;
        }
        let mut growth = lock(&GROWTH);
        *growth = (growth.0 + taken, growth.1.max(taken));
        if growth.0 <= ALWAYS_KEPT + 3 * growth.1 {
            return 0;
        }
        *growth = (0, 0);
        // SAFETY: it takes the context's lock, and frees only blocks that nothing uses.
        unsafe { (self.release_unused)(ptr::null_mut()) }
    }
}

/// The `VkBuffer`. The runtime's own getter gives its region, which starts with a pointer to one.
///
/// # Safety
/// `buffer` has Vulkan memory, and is no crop.
pub(super) unsafe extern "C" fn vk_buffer(_: *mut c_void, buffer: *mut halide_buffer_t) -> usize {
    // SAFETY: the caller's promise.
    unsafe { **((*buffer).device as usize as *const *const u64) as usize }
}

/// Ours in place of the function `name`, or else `found` itself.
///
/// # Safety
/// `name` is a C string.
unsafe fn stand_in(name: *const c_char, found: *mut c_void) -> *mut c_void {
    // SAFETY: the caller's promise.
    let (theirs, ours) = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        _ if found.is_null() => return found,
        b"vkGetInstanceProcAddr" => (&INSTANCE_LOOK_UP, instance_look_up as *mut c_void),
        b"vkGetDeviceProcAddr" => (&DEVICE_LOOK_UP, device_look_up as *mut c_void),
        b"vkGetBufferMemoryRequirements" => (&REQUIREMENTS, requirements as *mut c_void),
        b"vkAllocateMemory" => (&ALLOCATE, allocate as *mut c_void),
        _ => return found,
    };
    theirs.store(found, SeqCst);
    ours
}

// Each of these has the signature of the function that it replaces, and passes its arguments on.

unsafe extern "C" fn library_symbol(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: see above.
    unsafe {
        let theirs = transmute::<*mut c_void, GetSymbol>(SYMBOL_HOOK.load(SeqCst));
        stand_in(name, theirs(library, name))
    }
}

unsafe extern "system" fn instance_look_up(instance: Handle, name: *const c_char) -> *mut c_void {
    // SAFETY: see above.
    unsafe {
        let theirs = transmute::<*mut c_void, LookUp>(INSTANCE_LOOK_UP.load(SeqCst));
        stand_in(name, theirs(instance, name))
    }
}

unsafe extern "system" fn device_look_up(device: Handle, name: *const c_char) -> *mut c_void {
    // SAFETY: see above.
    unsafe {
        let theirs = transmute::<*mut c_void, LookUp>(DEVICE_LOOK_UP.load(SeqCst));
        stand_in(name, theirs(device, name))
    }
}

unsafe extern "system" fn requirements(device: Handle, buffer: u64, answer: *mut Requirements) {
    type Theirs = unsafe extern "system" fn(Handle, u64, *mut Requirements);
    // SAFETY: see above. The driver fills in the answer.
    let answer = unsafe {
        transmute::<*mut c_void, Theirs>(REQUIREMENTS.load(SeqCst))(device, buffer, answer);
        &mut *answer
    };
    let rounded = answer.size.checked_next_multiple_of(answer.alignment);
    answer.size = rounded.unwrap_or(answer.size);
    HAS_ROUNDED.store(true, SeqCst);
}

unsafe extern "system" fn allocate(
    device: Handle,
    info: *const AllocateInfo,
    callbacks: *const c_void,
    memory: *mut u64,
) -> i32 {
    type Theirs =
        unsafe extern "system" fn(Handle, *const AllocateInfo, *const c_void, *mut u64) -> i32;
    // SAFETY: see above.
    unsafe {
        let theirs = transmute::<*mut c_void, Theirs>(ALLOCATE.load(SeqCst));
        let result = theirs(device, info, callbacks, memory);
        if result == 0 {
            TAKEN.fetch_add((*info).size, SeqCst);
        }
        result
    }
}
