//! Reads the MessagePack in which a front end hands over PAL metadata.

use super::document::{Key, Node};

const MAX_DEPTH: u32 = 128;

/// `None` for anything broken, and for binary and extension values, which YAML cannot show.
pub fn read(bytes: &[u8]) -> Option<Node> {
    Reader(bytes).node(0)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    fn number(&mut self, bytes: u64) -> Option<u64> {
        Some(self.take(bytes)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn node(&mut self, depth: u32) -> Option<Node> {
        let tag = self.number(1).filter(|_| depth < MAX_DEPTH)?;
        Some(match tag {
            ..0x80 => Node::Number(tag),
            0x80..0x90 | 0xde | 0xdf => {
                let count = if tag < 0x90 { tag & 15 } else { self.number(2 << (tag - 0xde))? };
                Node::Map((0..count).map(|_| Some((self.key(depth)?, self.node(depth + 1)?))).collect::<Option<_>>()?)
            }
            0x90..0xa0 | 0xdc | 0xdd => {
                let count = if tag < 0xa0 { tag & 15 } else { self.number(2 << (tag - 0xdc))? };
                Node::List((0..count).map(|_| self.node(depth + 1)).collect::<Option<_>>()?)
            }
            0xa0..0xc0 | 0xd9..=0xdb => {
                let length = if tag < 0xc0 { tag & 31 } else { self.number(1 << (tag - 0xd9))? };
                Node::Text(String::from_utf8_lossy(self.take(length)?).into())
            }
            0xc0 => Node::Nil,
            0xc2 | 0xc3 => Node::Bool(tag == 0xc3),
            0xca => Node::Float(f32::from_bits(self.number(4)? as u32).into()),
            0xcb => Node::Float(f64::from_bits(self.number(8)?)),
            0xcc..=0xcf => Node::Number(self.number(1 << (tag - 0xcc))?),
            0xd0..=0xd3 => {
                let unused_bits = 64 - (8 << (tag - 0xd0));
                Node::Signed((self.number(1 << (tag - 0xd0))? << unused_bits) as i64 >> unused_bits)
            }
            0xe0.. => Node::Signed((tag as i8).into()),
            _ => return None,
        })
    }

    fn key(&mut self, depth: u32) -> Option<Key> {
        match self.node(depth + 1)? {
            Node::Number(number) => Some(Key::Number(number)),
            Node::Text(name) => Some(Key::Name(name)),
            _ => None,
        }
    }
}
