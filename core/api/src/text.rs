//! A file's bytes as text.

/// Reads UTF-8, or the UTF-16 that PowerShell's `>` writes. A byte that is not UTF-8 becomes U+FFFD, which is harmless
/// in a comment and an error elsewhere.
pub fn decode_text(bytes: Vec<u8>) -> Result<String, &'static str> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match bytes.as_slice() {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            return Err("this is LLVM bitcode, not text; llvm-dis prints it as text");
        }
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    if text.contains('\0') { Err("this is a binary file, not text") } else { Ok(text) }
}

#[test]
fn reads_utf16_and_refuses_binary() {
    assert_eq!(decode_text(b"\xff\xfeb\0b\0".to_vec()).as_deref(), Ok("bb"));
    assert!(decode_text(b"\x7fELF\0".to_vec()).is_err());
    assert!(decode_text(b"BC\xc0\xde5\x14\0\0".to_vec()).unwrap_err().contains("llvm-dis"));
}
