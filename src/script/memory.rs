//! A worker's memory cap. QuickJS has its own, but a script can catch that one and carry on.

use rquickjs::allocator::{Allocator, RustAllocator};

use super::outbox;

const MAX_BYTES: usize = 256 << 20;

/// Counts what QuickJS holds, and ends the process at the cap.
#[derive(Default)]
pub(super) struct CappedAllocator {
    used: usize,
}

impl CappedAllocator {
    fn counted(&mut self, size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if size > MAX_BYTES.saturating_sub(self.used) {
            let message = format!("the script ran out of memory at {} MB; hold less data", MAX_BYTES >> 20);
            outbox::fail(message, None);
        }
        let block = allocate();
        if !block.is_null() {
            // SAFETY: every caller allocates with `RustAllocator`.
            self.used += unsafe { RustAllocator::usable_size(block) };
        } else if size > 0 {
            outbox::fail("the system has no more memory for the script", None);
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it unchanged.
unsafe impl Allocator for CappedAllocator {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.counted(size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.counted(count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe {
            self.used -= Self::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe {
            self.used -= Self::usable_size(block);
            self.counted(size, || RustAllocator.realloc(block, size))
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
