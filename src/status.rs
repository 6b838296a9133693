//! Conversions for [`Status`], which bindgen emits.

use std::fmt;

use crate::runtime::Status;

/// The names that four codes had before Halide 16 reused their numbers.
#[allow(non_upper_case_globals)]
impl Status {
    /// Code -20 up to Halide 14; now [`Unimplemented`](Self::Unimplemented).
    pub const MatlabInitFailed: Self = Self::Unimplemented;
    /// Code -21 up to Halide 14; now [`SymbolNotFound`](Self::SymbolNotFound).
    pub const MatlabBadParamType: Self = Self::SymbolNotFound;
    /// Code -29 up to Halide 15; now [`GpuDeviceError`](Self::GpuDeviceError).
    pub const Unused29: Self = Self::GpuDeviceError;
    /// Code -30 up to Halide 15; now [`TraceFailed`](Self::TraceFailed).
    pub const Unused30: Self = Self::TraceFailed;
}

impl TryFrom<i32> for Status {
    /// The number, which is none of the runtime's codes.
    type Error = UnknownStatus;

    fn try_from(code: i32) -> Result<Self, UnknownStatus> {
        match Self::TABLE.get(code.unsigned_abs() as usize) {
            Some(&(status, _)) if status as i32 == code => Ok(status),
            _ => Err(UnknownStatus(code)),
        }
    }
}

impl From<Status> for i32 {
    fn from(status: Status) -> Self {
        status as Self
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, phrase) = Self::TABLE[i32::from(*self).unsigned_abs() as usize];
        f.pad(phrase)
    }
}

/// A number that [`Status`] has no name for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownStatus(pub i32);

impl fmt::Display for UnknownStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not one of Halide's error codes", self.0)
    }
}

impl std::error::Error for UnknownStatus {}
