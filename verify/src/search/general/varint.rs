//! Integers in as many bytes as they need.

pub fn push_number(bytes: &mut impl Extend<u8>, number: i64) {
    let mut rest = (number << 1 ^ number >> 63) as u64;
    while rest >= 0x80 {
        bytes.extend([rest as u8 | 0x80]);
        rest >>= 7;
    }
    bytes.extend([rest as u8]);
}

pub fn take_number(bytes: &mut &[u8]) -> i64 {
    let (mut folded, mut shift) = (0u64, 0);
    while let Some(&byte) = bytes.split_off_first() {
        folded |= u64::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    (folded >> 1) as i64 ^ -((folded & 1) as i64)
}
