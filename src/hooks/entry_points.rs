//! The runtime functions that the safe layer uses, as a table.
//!
//! Only a constant names them, and a constant leaves no trace until code uses it. So this crate
//! links without a runtime, even with dead code kept.

use std::ffi::{c_char, c_int, c_void};

use crate::runtime::*;
#[cfg(target_family = "wasm")]
use crate::wasm::{halide_set_custom_do_loop_task, halide_set_custom_parallel_runtime};

pub(super) type Text = unsafe extern "C" fn(*mut c_void, *const c_char);
pub(super) type Malloc = unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void;
pub(super) type Free = unsafe extern "C" fn(*mut c_void, *mut c_void);
pub(super) type ParFor =
    unsafe extern "C" fn(*mut c_void, halide_task_t, c_int, c_int, *mut u8) -> c_int;
type Task = unsafe extern "C" fn(*mut c_void, halide_task_t, c_int, *mut u8) -> c_int;
type LoopTask = unsafe extern "C" fn(
    *mut c_void,
    halide_loop_task_t,
    c_int,
    c_int,
    *mut u8,
    *mut c_void,
) -> c_int;
type ParallelTasks =
    unsafe extern "C" fn(*mut c_void, c_int, *mut halide_parallel_task_t, *mut c_void) -> c_int;
type Semaphore<R> = unsafe extern "C" fn(*mut halide_semaphore_t, c_int) -> R;
#[allow(
    improper_ctypes_definitions,
    reason = "each hook is a function pointer"
)]
type Setter<Hook> = unsafe extern "C" fn(Option<Hook>) -> Option<Hook>;

/// The linked runtime. Every supported Halide defines all of these.
pub struct EntryPoints {
    pub(super) stock: StockHooks,
    pub(super) set_error: Setter<Text>,
    pub(super) set_print: Setter<Text>,
    pub(super) set_malloc: Setter<Malloc>,
    pub(super) set_free: Setter<Free>,
    pub(super) set_par_for: Setter<ParFor>,
    pub(super) set_task: Setter<Task>,
    pub(super) set_loop_task: Setter<LoopTask>,
    pub(super) set_parallel_runtime: unsafe extern "C" fn(
        halide_do_par_for_t,
        halide_do_task_t,
        halide_do_loop_task_t,
        halide_do_parallel_tasks_t,
        halide_semaphore_init_t,
        halide_semaphore_try_acquire_t,
        halide_semaphore_release_t,
    ),
    pub(super) do_task: Task,
    pub(super) shutdown_thread_pool: unsafe extern "C" fn(),
    pub(super) set_num_threads: unsafe extern "C" fn(c_int) -> c_int,
    pub(super) cache_set_size: unsafe extern "C" fn(i64),
    pub(super) profiler_report: unsafe extern "C" fn(*mut c_void),
    pub(super) profiler_reset: unsafe extern "C" fn(),
    pub(super) profiler_shutdown: unsafe extern "C" fn(),
}

pub(super) struct StockHooks {
    pub error: Text,
    pub print: Text,
    pub malloc: Malloc,
    pub free: Free,
    pub par_for: ParFor,
    pub task: Task,
    pub loop_task: LoopTask,
    pub parallel_tasks: ParallelTasks,
    pub semaphore_init: Semaphore<c_int>,
    pub semaphore_try_acquire: Semaphore<bool>,
    pub semaphore_release: Semaphore<c_int>,
}

impl EntryPoints {
    /// For generated code and generic functions only: any other use would make every program
    /// need a runtime.
    pub const LINKED: &'static Self = &Self {
        stock: StockHooks {
            error: halide_default_error,
            print: halide_default_print,
            malloc: halide_default_malloc,
            free: halide_default_free,
            par_for: halide_default_do_par_for,
            task: halide_default_do_task,
            loop_task: halide_default_do_loop_task,
            parallel_tasks: halide_default_do_parallel_tasks,
            semaphore_init: halide_default_semaphore_init,
            semaphore_try_acquire: halide_default_semaphore_try_acquire,
            semaphore_release: halide_default_semaphore_release,
        },
        set_error: halide_set_error_handler,
        set_print: halide_set_custom_print,
        set_malloc: halide_set_custom_malloc,
        set_free: halide_set_custom_free,
        set_par_for: halide_set_custom_do_par_for,
        set_task: halide_set_custom_do_task,
        set_loop_task: halide_set_custom_do_loop_task,
        set_parallel_runtime: halide_set_custom_parallel_runtime,
        do_task: halide_do_task,
        shutdown_thread_pool: halide_shutdown_thread_pool,
        set_num_threads: halide_set_num_threads,
        cache_set_size: halide_memoization_cache_set_size,
        profiler_report: halide_profiler_report,
        profiler_reset: halide_profiler_reset,
        profiler_shutdown: halide_profiler_shutdown,
    };
}
