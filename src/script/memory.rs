//! A memory cap. QuickJS has its own, but a script can catch that one and carry on.

use rquickjs::allocator::{Allocator, RustAllocator};

/// Counts what QuickJS holds.
pub(crate) struct CappedAllocator {
    used: usize,
    limit: usize,
    exhausted: Box<dyn Fn(&str)>,
}

impl CappedAllocator {
    /// `exhausted` is called with a phrase such as "ran out of memory at 256 MB". If it returns, the allocation fails.
    pub(crate) fn new(limit: usize, exhausted: impl Fn(&str) + 'static) -> Self {
        Self { used: 0, limit, exhausted: Box::new(exhausted) }
    }

    fn counted(&mut self, size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if size > self.limit.saturating_sub(self.used) {
            (self.exhausted)(&format!("ran out of memory at {} MB", self.limit >> 20));
            return std::ptr::null_mut();
        }
        let block = allocate();
        if !block.is_null() {
            // SAFETY: every caller allocates with `RustAllocator`.
            self.used += unsafe { RustAllocator::usable_size(block) };
        } else if size > 0 {
            (self.exhausted)("ran out of the system's memory");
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
            let before = self.used;
            self.used -= Self::usable_size(block);
            let resized = self.counted(size, || RustAllocator.realloc(block, size));
            if resized.is_null() {
                // The old block is still live, and will be freed.
                self.used = before;
            }
            resized
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_could_not_grow_still_counts() {
        let mut allocator = CappedAllocator::new(1000, |_| {});
        let block = allocator.alloc(600);
        // SAFETY: the block is of this allocator, and a refused `realloc` leaves it live.
        unsafe {
            assert!(allocator.realloc(block, 2000).is_null());
            assert!(allocator.alloc(600).is_null());
            allocator.dealloc(block);
        }
        assert_eq!(allocator.used, 0);
    }
}
