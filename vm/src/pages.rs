//! Hints about memory that is touched at random. They change no contents.

/// Asks for large pages, without which most of the wait would be for page tables.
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

#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T>(word: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction, and it is only a hint, which no address can make fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(word.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction is only a hint, which no address can make fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) word, options(nostack, readonly, preserves_flags));
    }
    let _ = word;
}
