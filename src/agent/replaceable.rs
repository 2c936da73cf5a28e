//! A value that is borrowed without a lock, and replaced a few times at most.

use std::ops::Deref;
use std::sync::OnceLock;

/// Dereferences to the newest value. The earlier ones live as long as the cell, since they may still be borrowed.
#[derive(Default)]
pub(crate) struct Replaceable<T> {
    value: T,
    newer: OnceLock<Box<Self>>,
}

impl<T> Replaceable<T> {
    pub(super) fn new(value: T) -> Self {
        Self { value, newer: OnceLock::new() }
    }

    pub(super) fn set(&self, value: T) {
        let mut cell = Box::new(Self::new(value));
        while let Err(outrun) = self.newest().newer.set(cell) {
            cell = outrun;
        }
    }

    fn newest(&self) -> &Self {
        self.newer.get().map_or(self, |newer| newer.newest())
    }
}

impl<T> Deref for Replaceable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.newest().value
    }
}
