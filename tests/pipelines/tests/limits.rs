//! `control::Limits`. No test measures a time: each counts the rows that ran after a stop.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use halide_sys::control::{self, Limits};
use halide_sys::raw::{self, Descriptor};
use halide_sys::runtime::halide_buffer_t;
use halide_sys::{Buffer, Error, Status};
use pipelines::callbacks::mode;
use pipelines::*;

const MIB: usize = 1 << 20;
const HOUR: Duration = Duration::from_secs(3600);

/// A thread starts fewer rows than this after a stop.
const MOST_LATE_ROWS: usize = 8;

unsafe extern "C" {
    #[link_name = "c_probed_rows"]
    fn raw_probed_rows(closure: u64, output: *mut halide_buffer_t) -> i32;
    #[link_name = "c_big_intermediate"]
    fn raw_big_intermediate(count: i32, output: *mut halide_buffer_t) -> i32;
}

#[track_caller]
fn assert_cancelled<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &[&str]) {
    assert!(
        outcome.as_ref().is_err_and(Error::is_cancelled),
        "{outcome:?}"
    );
    assert_fails(outcome, Status::GenericError, words);
}

#[track_caller]
fn assert_out_of_memory<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &[&str]) {
    assert!(
        !outcome.as_ref().is_err_and(Error::is_cancelled),
        "{outcome:?}"
    );
    assert_fails(outcome, Status::OutOfMemory, words);
}

/// Runs `each` in each row of a parallel loop.
fn rows(count: usize, each: impl Fn() + Sync) -> Result<(), Error> {
    let mut output = Buffer::new([count])?;
    let probe = |_, _| {
        each();
        0
    };
    with_probe(probe, |closure| probed_rows(closure, &mut output))?;
    assert!(output.iter().copied().eq(0..count as i32));
    Ok(())
}

/// A call with one intermediate of about `bytes`.
fn hold(bytes: usize) -> Result<(), Error> {
    let count = (bytes / 4) as i32;
    assert_eq!(big_intermediate::realize(count, [1])?[[0]], count - 1);
    Ok(())
}

/// Gives `call` a probe that sets its flag at the tenth element, and checks that it soon stops.
#[track_caller]
fn assert_stops_soon(threads: usize, call: impl FnOnce(u64) -> Result<(), Error>) {
    let (flag, started, late) = (
        AtomicBool::new(false),
        AtomicUsize::new(0),
        AtomicUsize::new(0),
    );
    let probe = |_, _| {
        late.fetch_add(usize::from(flag.load(SeqCst)), SeqCst);
        flag.fetch_or(started.fetch_add(1, SeqCst) == 10, SeqCst);
        0
    };
    let outcome = Limits::new()
        .cancelled_by(&flag)
        .run(|| with_probe(probe, call));
    assert_cancelled(outcome, &["`Limits::cancelled_by`"]);
    let late = late.into_inner();
    assert!(
        late <= threads * MOST_LATE_ROWS,
        "{late} rows began after the flag"
    );
}

fn check_every_kind_of_loop() {
    let threads = control::thread_count();
    let mut line = Buffer::new([100_000]).unwrap();
    // The scheduler now takes these rows for quick ones.
    rows(100_000, || ()).unwrap();
    assert_stops_soon(threads, |closure| probed_rows(closure, &mut line));
    let mut square = Buffer::new([300, 300]).unwrap();
    assert_stops_soon(threads, |closure| probed_nest(closure, &mut square));
    // Each of its three stages has a thread of its own.
    let mut column = Buffer::new([1, 10_000]).unwrap();
    assert_stops_soon(threads + 3, |closure| probed_async(closure, &mut column));
    let mut output = Descriptor::output(&mut line);
    assert_stops_soon(threads, |closure| {
        // SAFETY: the declaration, the type and the rank are the generator's.
        raw::call("rows", || unsafe {
            raw_probed_rows(closure, output.as_mut_ptr())
        })
    });
    rows(1000, || ()).unwrap();
}

#[test]
fn a_flag_stops_loops_nests_async_stages_and_raw_calls() {
    check_every_kind_of_loop();
}

#[test]
fn limits_hold_with_tuning_off() {
    alone(&[], || {
        control::set_tuning(false);
        check_every_kind_of_loop();
        assert_out_of_memory(Limits::new().memory(MIB).run(|| hold(2 * MIB)), &[]);
        Limits::new().memory(3 * MIB).run(|| hold(2 * MIB)).unwrap();
    });
}

#[cfg(feature = "rayon")]
#[test]
fn limits_reach_a_rayon_pool() {
    let pool = rayon_core::ThreadPoolBuilder::new()
        .num_threads(4)
        .build()
        .unwrap();
    pool.install(|| {
        let mut line = Buffer::new([100_000]).unwrap();
        assert_stops_soon(4, |closure| probed_rows(closure, &mut line));
        let nested = || assert_out_of_memory(hold(2 * MIB), &[]);
        Limits::new().memory(MIB).run(|| rows(64, nested)).unwrap();
    });
}

#[test]
fn a_timeout_stops_a_call_that_would_take_minutes() {
    let limits = Limits::new().timeout(Duration::from_millis(30));
    let outcome = limits.run(|| rows(1_000_000, || thread::sleep(Duration::from_micros(200))));
    assert_cancelled(outcome, &["probed_rows: ", "`Limits::timeout` of 30ms"]);
    for timeout in [HOUR, Duration::MAX] {
        Limits::new()
            .timeout(timeout)
            .run(|| rows(100, || ()))
            .unwrap();
    }
}

#[test]
fn a_call_that_is_cancelled_already_does_not_start() {
    let flag = AtomicBool::new(true);
    for limits in [
        Limits::new().timeout(Duration::ZERO),
        Limits::new().cancelled_by(&flag),
    ] {
        let mut sum = Buffer::new([]).unwrap();
        assert_cancelled(limits.run(|| total(&picture(8, 8), &mut sum)), &["total: "]);
        assert_eq!(sum[[]], 0);
    }
}

#[test]
fn a_flag_stops_a_call_at_an_allocation() {
    let flag = AtomicBool::new(false);
    let probe = |_, _| {
        flag.store(true, SeqCst);
        0
    };
    let limits = Limits::new().cancelled_by(&flag);
    let outcome = limits.run(|| with_probe(probe, |it| two_tables::realize(it, 100_000, [1])));
    assert_cancelled(outcome, &["two_tables: "]);
}

#[test]
fn other_failures_are_no_cancellations() {
    let limits = Limits::new().timeout(HOUR).memory(MIB);
    let outcome = limits.run(|| fails_rows(5, &mut Buffer::new([4, 8])?));
    assert!(!outcome.as_ref().unwrap_err().is_cancelled());
    assert_fails(outcome, Status::RequirementFailed, &["call 5"]);
}

#[test]
fn a_cancelled_nested_call_cancels_the_call_around_it() {
    let flag = AtomicBool::new(false);
    let probe = |_, _| {
        flag.store(true, SeqCst);
        i32::from(hold(MIB).is_err())
    };
    let call = || with_probe(probe, |closure| probed_rows::realize(closure, [1]));
    assert_cancelled(
        Limits::new().cancelled_by(&flag).run(call),
        &["probed_rows: "],
    );

    // Limits of the nested call's own end only that.
    let nested = || assert_cancelled(Limits::new().cancelled_by(&flag).run(|| hold(MIB)), &[]);
    Limits::new()
        .timeout(HOUR)
        .run(|| rows(20, nested))
        .unwrap();
}

#[test]
fn memory_is_capped_whether_or_not_a_kept_block_would_serve() {
    alone(&[], || {
        let (small, large) = (Limits::new().memory(4 * MIB), Limits::new().memory(9 * MIB));
        let words = ["big_intermediate: ", "wanted 8388", "allows 4194304"];
        assert_out_of_memory(small.run(|| hold(8 * MIB)), &words);
        assert_eq!(control::retained_memory(), 0, "it was never allocated");

        large
            .run(|| (0..5).try_for_each(|_| hold(8 * MIB)))
            .unwrap();
        assert!((8 * MIB..16 * MIB).contains(&control::retained_memory()));
        assert_out_of_memory(small.run(|| hold(8 * MIB)), &words);
        assert_out_of_memory(Limits::new().memory(100).run(|| hold(1000)), &[]);
    });
}

#[test]
fn memory_counts_what_is_held_at_once() {
    // 64 MiB in all, and one for each thread at a time.
    let limits = Limits::new().threads(2).memory(2 * MIB + 1000);
    let output = limits.run(|| scratch_rows::realize(1 << 18, [64])).unwrap();
    assert_eq!(output[[63]], 63 + 63 + (1 << 18) - 1);

    // Two tables of 1 MiB.
    let both = || with_probe(|_, _| 0, |it| two_tables::realize(it, 1 << 18, [1]));
    assert_out_of_memory(limits.memory(3 * MIB / 2).run(both), &["wanted 2097"]);
    assert_eq!(limits.run(both).unwrap()[[0]], 2 * ((1 << 18) - 1));
}

#[test]
fn staging_copies_count_with_each_other_and_with_intermediates() {
    // 1 MiB each, both interleaved for a planar pipeline.
    let mut input = Buffer::<u16, 3>::interleaved([512, 512, 2]).unwrap();
    input.fill_with(|_| 7);
    let mut output = Buffer::interleaved([512, 512, 2]).unwrap();
    let mut call = |bytes| {
        Limits::new()
            .memory(bytes)
            .run(|| wants_planar(&input, &mut output))
    };
    assert_out_of_memory(
        call(MIB - 1),
        &["wants_planar: `", "a copy", "wanted 1048576"],
    );
    assert_out_of_memory(call(2 * MIB - 1), &["wanted 2097152"]);
    call(2 * MIB).unwrap();
    assert_eq!(output[[3, 2, 1]], 7 + 3 + 20 + 100);

    // A copy of 1 MiB, and an intermediate of 2 MiB.
    let image = picture(1024, 1024);
    let transposed = image.view().permuted([1, 0]).unwrap();
    let limits = Limits::new().memory(5 * MIB / 2);
    limits
        .run(|| clamped_blur::realize(&image, [1024, 1024]))
        .unwrap();
    let outcome = limits.run(|| clamped_blur::realize(&transposed, [1024, 1024]));
    assert_out_of_memory(outcome.map(drop), &["wanted 31"]);
}

#[test]
fn nested_calls_share_the_memory_of_the_call_around_them() {
    let nested = |_, _| {
        assert_out_of_memory(hold(2 * MIB), &["allows 5242880"]);
        assert_out_of_memory(Limits::new().memory(usize::MAX).run(|| hold(2 * MIB)), &[]);
        hold(MIB / 2).unwrap();
        0
    };
    // It holds a table of 4 MiB meanwhile.
    let call = || with_probe(nested, |closure| memo_table::realize(901, closure, [1]));
    assert_eq!(Limits::new().memory(5 * MIB).run(call).unwrap()[[0]], 901);
}

#[test]
fn what_a_call_leaves_in_the_cache_does_not_count_against_the_next() {
    alone(&[], || {
        control::set_cache_size(100 * MIB);
        let call = |key| with_probe(|_, _| 0, |closure| memo_table::realize(key, closure, [1]));
        assert_out_of_memory(Limits::new().memory(MIB).run(|| call(0)), &["wanted 4194"]);
        Limits::new().memory(5 * MIB).run(|| {
            (0..4).for_each(|key| assert_eq!(call(key).unwrap()[[0]], key));
            control::clear_cache();
            assert_eq!(call(9).unwrap()[[0]], 9);
        });
        // A hit allocates nothing.
        assert_eq!(Limits::new().memory(MIB).run(|| call(9)).unwrap()[[0]], 9);
    });
}

#[test]
fn a_cancelled_call_leaves_no_half_of_a_table_in_the_cache() {
    let mut output = Buffer::new([1, 5000]).unwrap();
    assert_stops_soon(control::thread_count(), |closure| {
        memo_rows(-7, closure, &mut output)
    });
    with_probe(|_, _| 0, |closure| memo_rows(-7, closure, &mut output)).unwrap();
    assert!(output.iter().copied().eq((0..5000).map(|y| 1000 * y - 7)));
}

#[test]
fn code_that_would_use_a_failed_allocation_gets_its_memory_and_then_fails() {
    let (limits, count) = (Limits::new().memory(MIB), 4 << 20);
    let mut output = Buffer::new([3]).unwrap();
    let words = ["wanted 16777"];
    assert_out_of_memory(limits.run(|| scratch_on_stack(count, &mut output)), &words);
    // SAFETY: the arguments are valid, and the system has the memory.
    let outcome = limits.run(|| unsafe { scratch_unchecked(count, &mut output) });
    assert_out_of_memory(outcome, &words);
    assert_eq!(output[[2]], 2 + 2 + count - 1, "it ran to its end");

    let mut output = Descriptor::output(&mut output);
    // SAFETY: the declaration, the type and the rank are the generator's.
    let call = || unsafe { raw_big_intermediate(count, output.as_mut_ptr()) };
    assert_out_of_memory(limits.run(|| raw::call("table", call)), &words);
}

#[test]
fn no_copies_names_the_argument_and_a_layout_that_fits() {
    let limits = Limits::new().no_copies();
    let planar = Buffer::<u16, 3>::new([8, 4, 3]).unwrap();
    let interleaved = Buffer::<u16, 3>::interleaved([8, 4, 3]).unwrap();
    let refused = Status::ConstraintViolated;

    let outcome = limits.run(|| wants_planar::realize(&interleaved, [8, 4, 3]));
    let fit = "Pass [0..8, 0..4, 0..3] with strides [1, 8, 32]";
    assert_fails(
        outcome,
        refused,
        &["wants_planar: `input`: ", "[3, 24, 1]", fit],
    );
    let output = limits.run(|| wants_planar::realize(&planar, [8, 4, 3]));
    assert_eq!(output.unwrap()[[1, 2, 2]], 221);

    let outcome = limits.run(|| wants_rgb::realize(&interleaved, [8, 4, 3]));
    assert_fails(
        outcome,
        refused,
        &[
            "`output`: ",
            "Pass [0..8, 0..4, 0..3] with strides [3, 24, 1]",
        ],
    );
    let outcome = limits.run(|| rounds_up::realize(&planar, [8, 4, 3]));
    assert_fails(
        outcome,
        refused,
        &["`output`: ", "Pass [0..32, 0..8, 0..3]"],
    );
    let shifted = planar.view().cropped(0, 1..8).unwrap();
    let mut output = Buffer::with_dims(*shifted.dims()).unwrap();
    let outcome = limits.run(|| wants_page(&shifted, &mut output));
    assert_fails(outcome, refused, &["a multiple of 4096"]);
}

#[test]
fn nested_limits_take_the_stricter_value() {
    let (set, unset) = (AtomicBool::new(true), AtomicBool::new(false));
    let lax = Limits::new()
        .threads(64)
        .memory(usize::MAX)
        .timeout(HOUR)
        .cancelled_by(&unset);
    let both_ways = |strict: Limits, check: &dyn Fn()| {
        strict.run(|| lax.run(check));
        lax.run(|| strict.run(check));
        strict.run(|| Limits::new().run(check));
    };
    let none = Limits::new();
    both_ways(none.cancelled_by(&set), &|| {
        assert_cancelled(hold(4), &["flag"])
    });
    both_ways(none.timeout(Duration::ZERO), &|| {
        assert_cancelled(hold(4), &["0ns"])
    });
    both_ways(none.memory(MIB), &|| {
        assert_out_of_memory(hold(2 * MIB), &["allows 1048576"])
    });
    both_ways(none.no_copies(), &|| {
        let outcome = wants_planar::realize(&Buffer::interleaved([8, 4, 3]).unwrap(), [8, 4, 3]);
        assert_fails(outcome, Status::ConstraintViolated, &["no_copies"]);
    });
    both_ways(none.threads(1), &|| {
        let threads = Mutex::new(HashSet::new());
        let note = || {
            threads.lock().unwrap().insert(thread::current().id());
            thread::sleep(Duration::from_micros(200));
        };
        rows(40, note).unwrap();
        assert_eq!(
            threads.into_inner().unwrap(),
            [thread::current().id()].into()
        );
    });
    hold(2 * MIB).unwrap();
}

/// One of several kinds of call. It checks the pixels of any that succeeds.
fn random_call(kind: u8, key: i32, probe: impl Fn(i32, i32) -> i32 + Sync) -> Result<(), Error> {
    with_probe(probe, |closure| {
        match kind {
            0 => assert_eq!(probed_nest::realize(closure, [6, 20])?[[5, 19]], 19_005),
            1 => assert_eq!(probed_async::realize(closure, [3, 20])?[[0, 0]], 5004),
            2 => {
                let table = memo_rows::realize(key, closure, [2, 60])?;
                let expected = (0..120).map(|i| key + i % 2 + 1000 * (i / 2));
                assert!(table.iter().copied().eq(expected));
            }
            3 => assert_eq!(memoized::realize(key, [5000])?[[4999]], 4 * (key + 4999)),
            4 => assert_eq!(two_tables::realize(closure, 20_000, [1])?[[0]], 39_998),
            5 => assert_eq!(scratch_on_stack::realize(20_000, [12])?[[1]], 20_001),
            6 => assert_eq!(atomic_tuple::realize(-1, [1])?[[0]], 500_500),
            _ => {
                let image = picture(130, 130);
                let input = image.view().permuted([1, 0]).unwrap();
                let output = staged::realize(&input, mode::WORK, [129, 130])?;
                let sum = input[[7, 9]] / 2 + input[[8, 9]] / 2;
                assert_eq!(output[[7, 9]], u16::from(sum) + 1);
            }
        }
        Ok(())
    })
}

#[test]
fn many_threads_cancel_at_random_moments() {
    let [cancelled, refused, finished] = [0; 3].map(AtomicUsize::new);
    let caller = |seed| {
        let mut rng = Rng::with_seed(seed);
        for _ in 0..rounds(400, 40_000) {
            let (flag, probes, last) = (
                AtomicBool::new(false),
                AtomicUsize::new(0),
                rng.usize(..150),
            );
            let probe = |_, _| {
                flag.fetch_or(probes.fetch_add(1, SeqCst) == last, SeqCst);
                0
            };
            let (kind, key) = (rng.u8(..8), rng.i32(0..40));
            let limits = match rng.u8(..4) {
                0 => Limits::new().cancelled_by(&flag),
                1 => Limits::new().timeout(Duration::from_micros(rng.u64(..500))),
                2 => Limits::new().memory(rng.usize(..200_000)),
                _ => {
                    // Other threads' limits must not touch this one.
                    random_call(kind, key, probe).unwrap();
                    continue;
                }
            };
            let count = match limits.run(|| random_call(kind, key, probe)) {
                Ok(()) => &finished,
                Err(error) if error.is_cancelled() => &cancelled,
                outcome => {
                    assert_out_of_memory(outcome, &["`Limits::memory`"]);
                    &refused
                }
            };
            count.fetch_add(1, SeqCst);
        }
    };
    thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || caller(seed));
        }
    });
    for count in [cancelled, refused, finished] {
        assert!(count.into_inner() > 0);
    }
}
