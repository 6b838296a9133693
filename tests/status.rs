//! `Status`: its names, numbers and phrases.

use std::collections::HashSet;

use halide_sys::{Error, Status, UnknownStatus, runtime};

/// Uses each name both as an expression and as a pattern.
macro_rules! statuses {
    ($($name:ident)*) => {
        [$((Status::$name, (|status| matches!(status, Status::$name)) as fn(Status) -> bool)),*]
    };
}

#[test]
fn names_count_down_from_zero_in_expressions_and_patterns() {
    let statuses = statuses!(
        Success GenericError ExplicitBoundsTooSmall BadType AccessOutOfBounds
        BufferAllocationTooLarge BufferExtentsTooLarge ConstraintsMakeRequiredRegionSmaller
        ConstraintViolated ParamTooSmall ParamTooLarge OutOfMemory BufferArgumentIsNull
        DebugToFileFailed CopyToHostFailed CopyToDeviceFailed DeviceMallocFailed DeviceSyncFailed
        DeviceFreeFailed NoDeviceInterface MatlabInitFailed MatlabBadParamType InternalError
        DeviceRunFailed UnalignedHostPtr BadFold FoldFactorTooSmall RequirementFailed
        BufferExtentsNegative Unused29 Unused30 SpecializeFail DeviceWrapNativeFailed
        DeviceDetachNativeFailed HostIsNull BadExternFold DeviceInterfaceNoDevice
        HostAndDeviceDirty BufferIsNull DeviceBufferCopyFailed DeviceCropUnsupported
        DeviceCropFailed IncompatibleDeviceInterface BadDimensions DeviceDirtyWithNoDeviceSupport
        StorageBoundTooSmall SplitFactorNotPositive VscaleInvalid CannotProfilePipeline
        StreamingVscaleInvalid
    );
    assert_eq!(statuses.len(), 50);
    for (code, (status, matches)) in (-49..=0).rev().zip(statuses) {
        assert_eq!(status as i32, code);
        assert_eq!(i32::from(status), code);
        assert_eq!(Status::try_from(code), Ok(status));
        let matched = statuses
            .iter()
            .map(|&(other, _)| other)
            .filter(|&other| matches(other));
        assert_eq!(matched.collect::<Vec<_>>(), [status]);
    }
}

#[test]
fn reused_codes_print_what_they_mean_today() {
    let old = [
        Status::MatlabInitFailed,
        Status::MatlabBadParamType,
        Status::Unused29,
        Status::Unused30,
    ];
    assert_eq!(
        format!("{old:?}"),
        "[Unimplemented, SymbolNotFound, GpuDeviceError, TraceFailed]"
    );
}

#[test]
fn other_numbers_are_refused() {
    for code in [1, 3, 49, 12345, -50, i32::MIN, i32::MAX] {
        assert_eq!(Status::try_from(code), Err(UnknownStatus(code)));
        assert_eq!(
            Error::with_code(code, "from an extern stage").status(),
            None
        );
    }
    assert_eq!(
        UnknownStatus(7).to_string(),
        "7 is not one of Halide's error codes"
    );
}

#[test]
fn each_status_has_a_phrase_of_its_own() {
    let phrase = |code| Status::try_from(code).unwrap().to_string();
    assert_eq!(phrase(0), "the call succeeded");
    assert_eq!(phrase(-3), "a buffer has the wrong element type");
    assert_eq!(phrase(-29), "the GPU or its driver reported an error");
    assert!(phrase(-49).contains("streaming"));
    let phrases: HashSet<_> = (-49..=0).map(phrase).collect();
    assert_eq!(phrases.len(), 50);
    for phrase in phrases {
        assert!(phrase.starts_with(char::is_lowercase), "{phrase}");
        assert!(!phrase.contains(['.', '_', '`', '\n']), "{phrase}");
    }
}

#[test]
fn the_c_names_are_plain_ints() {
    let code: std::ffi::c_int = runtime::halide_error_code_bad_dimensions;
    assert_eq!(Status::try_from(code), Ok(Status::BadDimensions));
    assert_eq!(size_of::<Status>(), size_of::<i32>());
}
