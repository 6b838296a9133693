//! Tests that need a process to themselves, or measure it.

use std::env;
use std::process::{Command, Output};

const CHILD: &str = "PIPELINES_TEST_CHILD";

/// Runs the calling test again, as the only one in a new process, and there runs `test`.
///
/// Returns the output of that process, which succeeded, or `None` within it.
pub fn alone(variables: &[(&str, &str)], test: impl FnOnce()) -> Option<Output> {
    if env::var_os(CHILD).is_some() {
        test();
        return None;
    }
    let thread = std::thread::current();
    let output = this_program()
        .args([
            thread.name().unwrap(),
            "--exact",
            "--nocapture",
            "--include-ignored",
        ])
        .env(CHILD, "1")
        .env_remove("HL_NUM_THREADS")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    print!(
        "{}",
        out.lines()
            .filter(|line| line.contains("figure: "))
            .collect::<String>()
    );
    assert!(output.status.success(), "{}\n{out}\n{err}", output.status);
    assert!(out.contains("running 1 test"), "{out}");
    Some(output)
}

/// This test program, under the emulator in `PIPELINES_TEST_EMULATOR` if there is one.
pub fn this_program() -> Command {
    let program = env::current_exe().unwrap();
    let Some(emulator) = env::var_os("PIPELINES_TEST_EMULATOR") else {
        return Command::new(program);
    };
    let mut command = Command::new(emulator);
    command.arg(program);
    command
}

/// How often a randomised test goes round: `usual`, or `stress` under `scripts/stress`, or a few
/// times under a slow checker.
pub fn rounds(usual: usize, stress: usize) -> usize {
    match env::var("PIPELINES_TEST_EFFORT").as_deref() {
        Ok("stress") => stress,
        Ok("light") => usual.div_ceil(20),
        _ => usual,
    }
}

/// The memory that this process occupies.
#[cfg(unix)]
pub fn resident_bytes() -> usize {
    let pid = std::process::id().to_string();
    let output = Command::new("ps")
        .args(["-o", "rss=", "-p", &pid])
        .output()
        .unwrap();
    String::from_utf8_lossy(&output.stdout)
        .trim()
        .parse::<usize>()
        .unwrap()
        * 1024
}

/// The memory that this process occupies.
#[cfg(windows)]
pub fn resident_bytes() -> usize {
    /// `PROCESS_MEMORY_COUNTERS`.
    #[repr(C)]
    #[derive(Default)]
    struct Counters {
        size_and_faults: [u32; 2],
        peak_working_set: usize,
        working_set: usize,
        others: [usize; 6],
    }
    unsafe extern "system" {
        fn GetCurrentProcess() -> isize;
        fn K32GetProcessMemoryInfo(process: isize, counters: &mut Counters, size: u32) -> i32;
    }
    let (mut counters, size) = (Counters::default(), size_of::<Counters>() as u32);
    // SAFETY: it writes no more than `size` bytes.
    let is_done = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    assert_ne!(is_done, 0);
    counters.working_set
}
