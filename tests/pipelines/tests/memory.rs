//! Retained memory is reused, bounded, and given up when memory runs short.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use halide_sys::runtime::{halide_free, halide_malloc};
use halide_sys::{Buffer, Status, ViewMut, control, raw};
use pipelines::*;

const MIB: usize = 1 << 20;

/// Counts allocations, and refuses those beyond a budget.
struct Budgeted;

static COUNT: AtomicUsize = AtomicUsize::new(0);
static LIVE: AtomicUsize = AtomicUsize::new(0);
static BUDGET: AtomicUsize = AtomicUsize::new(usize::MAX);

// SAFETY: it passes each request on to the system, or refuses it.
unsafe impl GlobalAlloc for Budgeted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if LIVE.load(SeqCst) + layout.size() > BUDGET.load(SeqCst) {
            return null_mut();
        }
        COUNT.fetch_add(1, SeqCst);
        LIVE.fetch_add(layout.size(), SeqCst);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Budgeted = Budgeted;

fn needs(bytes: usize) -> Result<(), halide_sys::Error> {
    let mut last = [0];
    big_intermediate(bytes as i32 / 4, &mut ViewMut::new(&mut last, [1])?)?;
    assert_eq!(last[0] as usize, bytes / 4 - 1);
    Ok(())
}

#[test]
fn a_warm_call_allocates_nothing() {
    alone(&[("HL_NUM_THREADS", "2")], || {
        let (input, mut output) = (picture(300, 300), Buffer::new([300, 300]).unwrap());
        let mut calls = || {
            clamped_blur(&input, &mut output).unwrap();
            let (input, mut output) = ([1; 4], [0; 4]);
            let mut view = ViewMut::new(&mut output, [2, 2]).unwrap();
            brighten(
                &halide_sys::View::new(&input, [2, 2]).unwrap(),
                1,
                &mut view,
            )
            .unwrap();
        };
        calls();
        // With MinGW, each thread allocates its thread-locals for its first task.
        let both = std::sync::Barrier::new(2);
        let meet = |_, _| {
            both.wait();
            0
        };
        with_probe(meet, |it| probed_rows(it, &mut Buffer::new([2]).unwrap())).unwrap();
        // The test harness's own thread has settled by now.
        std::thread::sleep(std::time::Duration::from_millis(200));
        let before = COUNT.load(SeqCst);
        (0..20).for_each(|_| calls());
        assert_eq!(COUNT.load(SeqCst), before);
    });
}

#[test]
fn the_limit_holds_and_trimming_frees() {
    alone(&[], || {
        needs(4 * MIB).unwrap();
        assert!((4 * MIB..5 * MIB).contains(&control::retained_memory()));
        control::trim_retained_memory();
        assert!(control::retained_memory() == 0 && LIVE.load(SeqCst) < MIB);

        needs(4 * MIB).unwrap();
        control::set_retained_memory_limit(2 * MIB);
        needs(4 * MIB).unwrap();
        assert_eq!(control::retained_memory(), 0);
        needs(MIB).unwrap();
        assert!((MIB..2 * MIB).contains(&control::retained_memory()));

        control::set_tuning(false);
        needs(MIB).unwrap();
        assert_eq!(control::retained_memory(), 0);
    });
}

#[test]
fn an_idle_process_gives_its_blocks_back() {
    alone(&[], || {
        // The second time, the thread that ages them has to start again.
        for _ in 0..2 {
            needs(40 * MIB).unwrap();
            assert!(control::retained_memory() >= 40 * MIB);
            let is_freed = |_| {
                std::thread::sleep(std::time::Duration::from_millis(100));
                control::retained_memory() == 0
            };
            assert!((0..100).any(is_freed), "still kept after ten seconds");
            assert!(LIVE.load(SeqCst) < MIB);
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_limit_heeds_a_cap_on_address_space() {
    alone(&[("HL_NUM_THREADS", "2")], || {
        let cap = libc::rlimit {
            rlim_cur: 800 << 20,
            rlim_max: 800 << 20,
        };
        // SAFETY: it only reads `cap`.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &cap) }, 0);
        needs(384 * MIB).unwrap();
        assert_eq!(control::retained_memory(), 0);
        Vec::<u8>::new().try_reserve(400 * MIB).unwrap();
        needs(80 * MIB).unwrap();
        assert!(control::retained_memory() >= 80 * MIB);
    });
}

#[test]
fn the_cache_keeps_its_bound_while_calls_from_many_threads_overlap() {
    const THREADS: usize = 16;
    alone(&[], || {
        control::set_retained_memory_limit(0);
        let (next_key, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let note_memory = |_, _| {
            most.fetch_max(LIVE.load(SeqCst), SeqCst);
            0
        };
        let calls = || {
            for _ in 0..rounds(20, 400) {
                let (key, mut output) = (
                    next_key.fetch_add(1, SeqCst) as i32,
                    Buffer::new([2]).unwrap(),
                );
                with_probe(note_memory, |it| memo_table(key, it, &mut output)).unwrap();
                assert_eq!(output.as_slice(), [key, key + 7]);
            }
        };
        // This call overlaps all the others.
        raw::call("long", || {
            std::thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(calls)));
            0
        })
        .unwrap();
        // Each running call holds a table of 4 MiB, in a block of 4.5.
        let most = most.into_inner();
        assert!((4 * MIB..THREADS * 5 * MIB).contains(&most), "{most}");
    });
}

#[test]
fn changing_sizes_do_not_pile_up() {
    alone(&[], || {
        let mut rng = fastrand::Rng::with_seed(1);
        let growing = (1..40).map(|step| step * MIB / 10);
        for bytes in growing.chain((0..rounds(300, 3_000)).map(|_| rng.usize(16_384..MIB) * 4)) {
            needs(bytes).unwrap();
            assert!(control::retained_memory() <= 7 * MIB);
        }
    });
}

#[test]
fn retained_memory_is_given_up_before_an_allocation_fails() {
    alone(&[], || {
        BUDGET.store(21 * MIB, SeqCst);
        needs(5 * MIB).unwrap();
        needs(17 * MIB).unwrap();
        assert!(control::retained_memory() > 16 * MIB);
        drop(Buffer::<u8, 1>::new([10 * MIB]).unwrap());

        assert_fails(
            needs(30 * MIB),
            Status::OutOfMemory,
            &["big_intermediate: "],
        );
        assert_fails(Buffer::<u8, 1>::new([30 * MIB]), Status::OutOfMemory, &[]);
        needs(MIB).unwrap();
    });
}

#[test]
fn blocks_keep_the_allocators_contract() {
    let check = |size: usize| {
        // SAFETY: the contract says that all of this may be written or read.
        unsafe {
            let block = halide_malloc(null_mut(), size).cast::<u8>();
            assert_eq!(block.addr() % 128, 0);
            block.write_bytes(1, size.next_multiple_of(128));
            block.sub(8).read_volatile();
            block.add(size.next_multiple_of(128) + 7).read_volatile();
            halide_free(null_mut(), block.cast());
        }
    };
    let sizes = [65_536, 65_537, 130_816, 131_072, 3 * MIB + 1];
    raw::call("allocate", || sizes.map(check).len() as i32 - 5).unwrap();
}

#[test]
fn memory_stays_flat_over_many_calls() {
    alone(&[], || {
        let (input, mut output) = (picture(40, 8), Buffer::new([40, 8]).unwrap());
        let mut call = |round: usize| match round % 100 {
            0 => needs(65_536 + round % 1_000 * 400).unwrap(),
            1 => memoized(round as i32, &mut Buffer::new([9_000]).unwrap()).unwrap(),
            2 => with_probe(
                |_, _| 0,
                |it| probed_async(it, &mut Buffer::new([2, 4]).unwrap()),
            )
            .unwrap(),
            3..20 => assert!(blur(&input, &mut output).is_err()),
            _ => clamped_blur(&input, &mut output).unwrap(),
        };
        let calls = rounds(20_000, 1_000_000);
        (0..2_000).for_each(&mut call);
        let (live, resident) = (LIVE.load(SeqCst), resident_bytes());
        (0..calls).for_each(&mut call);
        assert!(LIVE.load(SeqCst) < live + 65_536);
        let now = resident_bytes();
        println!("figure: {calls} calls: {resident} bytes resident before, {now} after");
        // A checker keeps freed memory aside.
        assert!(now < resident + 4 * MIB || rounds(20, 20) < 20);
    });
}
