//! What a generated `Debug` shows in place of secrets and bytes.

use std::collections::BTreeMap;
use std::fmt::{Debug, Formatter, Result};

/// Stands in for a `@secret` value.
pub struct Redacted;

impl Debug for Redacted {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str("<secret>")
    }
}

/// Shows `bytes`, alone or in any container, by size.
pub struct Sizes<'a, T>(pub &'a T);

impl<T: HoldsBytes> Debug for Sizes<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.0.show(f)
    }
}

/// `bytes`, or a container of them.
pub trait HoldsBytes {
    /// Writes the container as `Debug` would, with sizes for the bytes.
    fn show(&self, f: &mut Formatter<'_>) -> Result;
}

impl HoldsBytes for Vec<u8> {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "<{} bytes>", self.len())
    }
}

impl<T: HoldsBytes> HoldsBytes for Vec<T> {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        f.debug_list().entries(self.iter().map(Sizes)).finish()
    }
}

impl<T: HoldsBytes, const N: usize> HoldsBytes for [T; N] {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        f.debug_list().entries(self.iter().map(Sizes)).finish()
    }
}

impl<T: HoldsBytes> HoldsBytes for Option<T> {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        self.as_ref().map(Sizes).fmt(f)
    }
}

impl<T: HoldsBytes> HoldsBytes for BTreeMap<String, T> {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        f.debug_map().entries(self.iter().map(|(key, value)| (key, Sizes(value)))).finish()
    }
}
