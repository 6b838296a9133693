//! A thread that can be started from anywhere.
//!
//! `std::thread` gives its caller a thread-local with a destructor. That keeps glibc from unloading
//! a shared library, so Unix gets a bare thread.

#[cfg(unix)]
pub(super) struct Thread(libc::pthread_t);

// SAFETY: any thread may join another. On some systems the handle is a pointer.
#[cfg(unix)]
unsafe impl Send for Thread {}

#[cfg(unix)]
impl Thread {
    pub fn spawn(work: fn()) -> Option<Self> {
        use std::ffi::c_void;
        use std::mem::{MaybeUninit, transmute};

        extern "C" fn start(work: *mut c_void) -> *mut c_void {
            // SAFETY: `spawn` made this pointer from a `fn()`.
            let work = unsafe { transmute::<*mut c_void, fn()>(work) };
            work();
            std::ptr::null_mut()
        }

        let mut handle = MaybeUninit::uninit();
        let defaults = std::ptr::null();
        // SAFETY: `start` gets the argument that it expects, and success fills the handle in.
        unsafe {
            let code = libc::pthread_create(handle.as_mut_ptr(), defaults, start, work as *mut _);
            (code == 0).then(|| Self(handle.assume_init()))
        }
    }

    pub fn join(self) {
        // SAFETY: the thread is joinable, and this consumes its only handle.
        unsafe { libc::pthread_join(self.0, std::ptr::null_mut()) };
    }
}

#[cfg(not(unix))]
pub(super) struct Thread(std::thread::JoinHandle<()>);

#[cfg(not(unix))]
impl Thread {
    pub fn spawn(work: fn()) -> Option<Self> {
        std::thread::Builder::new().spawn(work).ok().map(Self)
    }

    pub fn join(self) {
        let _ = self.0.join();
    }
}
