//! How much memory the system lets this process have.

#[cfg(any(target_os = "linux", test))]
use std::{fs, path::Path};

/// The lowest cap in bytes, if there is any.
pub(super) fn lowest() -> Option<usize> {
    let caps = [address_space(), own_cgroup()];
    usize::try_from(caps.into_iter().flatten().min()?).ok()
}

#[cfg(unix)]
#[allow(clippy::useless_conversion, reason = "`rlim_t` varies by system")]
fn address_space() -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: it only writes to `limit`.
    let code = unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if code != 0 || limit.rlim_cur == libc::RLIM_INFINITY {
        return None;
    }
    limit.rlim_cur.try_into().ok()
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}

#[cfg(target_os = "linux")]
fn own_cgroup() -> Option<u64> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    cgroup(&membership, Path::new("/sys/fs/cgroup"))
}

#[cfg(not(target_os = "linux"))]
fn own_cgroup() -> Option<u64> {
    None
}

/// The lowest cap of the groups in `membership` and of their ancestors.
#[cfg(any(target_os = "linux", test))]
fn cgroup(membership: &str, mount: &Path) -> Option<u64> {
    let mut caps = Vec::new();
    for line in membership.lines() {
        let (root, files, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            // Version 2 names no controller.
            [_, "", group] => (mount.to_owned(), &["memory.max", "memory.high"][..], group),
            [_, "memory", group] => (mount.join("memory"), &["memory.limit_in_bytes"][..], group),
            _ => continue,
        };
        for ancestor in Path::new(group.trim_start_matches('/')).ancestors() {
            for file in files {
                // A group with no cap says `max`, and a container hides the groups above its own.
                let text = fs::read_to_string(root.join(ancestor).join(file)).unwrap_or_default();
                caps.extend(text.trim().parse::<u64>());
            }
        }
    }
    caps.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_cap_of_a_group_and_its_ancestors_counts() {
        let mount = std::env::temp_dir().join(format!("halide-sys-cgroup-{}", std::process::id()));
        for (file, text) in [
            ("a/memory.max", "3000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/c/memory.high", "2000\n"),
            ("memory/memory.limit_in_bytes", "5000\n"),
        ] {
            fs::create_dir_all(mount.join(file).parent().unwrap()).unwrap();
            fs::write(mount.join(file), text).unwrap();
        }
        let caps = [
            "0::/a/b",
            "0::/a/c",
            "0::/",
            "5:cpu:/a\n4:memory:/hidden/group",
            "",
        ]
        .map(|membership| cgroup(membership, &mount));
        fs::remove_dir_all(&mount).unwrap();
        assert_eq!(caps, [Some(3000), Some(2000), None, Some(5000), None]);
    }
}
