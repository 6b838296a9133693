// The C functions that Halide's code calls and Rust's libraries lack. A build compiles this as a
// crate of its own, so the module exports none of them, and keeps only those that it uses.
//
// There are no files, no environment and no clock, and each function says so as C would.

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::ptr;

const FAILURE: c_int = -1;

/// Defines each function under the prefix of this release's runtime.
macro_rules! define {
    ($(fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {$(
        #[unsafe(export_name = concat!(prefix!(), stringify!($name)))]
        unsafe extern "C" fn $name $parameters -> $result $body
    )*};
}

unsafe extern "C" {
    // halide-sys has these, since only Rust code of the program can reach its allocator.
    fn halide_sys_malloc(size: usize) -> *mut c_void;
    fn halide_sys_free(block: *mut c_void);
}

define! {
    fn malloc(size: usize) -> *mut c_void {
        // SAFETY: it takes any size.
        unsafe { halide_sys_malloc(size) }
    }
    fn free(block: *mut c_void) -> () {
        // SAFETY: C's `free` gets null or a live block of `malloc`'s.
        unsafe { halide_sys_free(block) }
    }
    fn abort() -> () { std::arch::wasm32::unreachable() }

    fn strcmp(one: *const c_char, other: *const c_char) -> c_int {
        // SAFETY: C's `strcmp` gets two C strings.
        unsafe { CStr::from_ptr(one).cmp(CStr::from_ptr(other)) as c_int }
    }
    fn strstr(text: *const c_char, part: *const c_char) -> *const c_char {
        // SAFETY: C's `strstr` gets two C strings.
        let (text, part) = unsafe { (CStr::from_ptr(text), CStr::from_ptr(part)) };
        let mut rest = text.to_bytes();
        while !rest.starts_with(part.to_bytes()) {
            let [_, tail @ ..] = rest else { return ptr::null() };
            rest = tail;
        }
        rest.as_ptr().cast()
    }

    fn getenv(_name: *const c_char) -> *const c_char { ptr::null() }
    // The runtime parses only what `getenv` gave it.
    fn atoi(_text: *const c_char) -> c_int { std::arch::wasm32::unreachable() }

    fn fopen(_path: *const c_char, _mode: *const c_char) -> *mut c_void { ptr::null_mut() }
    fn fclose(_file: *mut c_void) -> c_int { FAILURE }
    fn fileno(_file: *mut c_void) -> c_int { FAILURE }
    fn fwrite(_data: *const c_void, _size: usize, _count: usize, _file: *mut c_void) -> usize { 0 }
    fn write(_descriptor: c_int, _data: *const c_void, _size: usize) -> isize { FAILURE as isize }

    fn gettimeofday(time: *mut [c_long; 2], _zone: *mut c_void) -> c_int {
        // SAFETY: the runtime passes its `timeval`, and reads it whatever the result.
        unsafe { time.write([0, 0]) };
        FAILURE
    }
    fn usleep(_microseconds: c_int) -> c_int { FAILURE }
    fn sched_yield() -> c_int { 0 }
    // The runtime asks only for the number of processors.
    fn sysconf(_name: c_int) -> c_long { 1 }

    fn asinh(x: f64) -> f64 { x.asinh() }
    fn acosh(x: f64) -> f64 { x.acosh() }
    fn atanh(x: f64) -> f64 { x.atanh() }
    fn asinhf(x: f32) -> f32 { f64::from(x).asinh() as f32 }
    fn acoshf(x: f32) -> f32 { f64::from(x).acosh() as f32 }
    fn atanhf(x: f32) -> f32 { f64::from(x).atanh() as f32 }
}
