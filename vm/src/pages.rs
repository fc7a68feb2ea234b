//! Asks for large pages, since a large model touches its memory at random and would else wait mostly on page tables.

/// Only a hint, which changes no contents.
#[allow(unsafe_code)]
pub fn prefer_large<T>(block: &Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const LARGE_PAGE: usize = 2 << 20;
        const PAGE: usize = 4 << 10;
        let (start, bytes) = (block.as_ptr(), block.capacity() * size_of::<T>());
        if bytes >= LARGE_PAGE {
            // From the start of its page, or the mapping would be split, and growing it would then copy it.
            let before = start.addr() % PAGE;
            // SAFETY: this advice neither reads, writes nor unmaps memory, and its failure is of no account.
            unsafe {
                libc::madvise(start.wrapping_byte_sub(before).cast_mut().cast(), before + bytes, libc::MADV_HUGEPAGE)
            };
        }
    }
    let _ = block;
}
