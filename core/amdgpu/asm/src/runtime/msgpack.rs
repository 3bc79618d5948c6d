//! Reads the MessagePack in which a front end hands over PAL metadata.

use mir::Gather;

use super::document::{Key, Node};

const MAX_DEPTH: u32 = 128;

/// Input that ends early gives what it holds so far, as in llc. `None` for a key without a value, and for binary and
/// extension values, which YAML cannot show.
pub fn read(bytes: &[u8]) -> Option<Node> {
    match Reader(bytes).node(0) {
        Ok(node) => Some(node),
        Err(Stop::End) => Some(Node::Nil),
        Err(Stop::Unprintable) => None,
    }
}

enum Stop {
    End,
    Unprintable,
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: u64) -> Result<&'a [u8], Stop> {
        let (taken, rest) = std::mem::take(&mut self.0).split_at_checked(count as usize).ok_or(Stop::End)?;
        self.0 = rest;
        Ok(taken)
    }

    /// Up to `count` items, as far as the input goes.
    fn items<T>(&mut self, count: u64, item: impl Fn(&mut Self) -> Result<T, Stop>) -> Result<Vec<T>, Stop> {
        (0..count).map(|_| item(self)).take_while(|item| !matches!(item, Err(Stop::End))).collect()
    }

    fn number(&mut self, bytes: u64) -> Result<u64, Stop> {
        Ok(self.take(bytes)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn node(&mut self, depth: u32) -> Result<Node, Stop> {
        if depth >= MAX_DEPTH {
            return Err(Stop::Unprintable);
        }
        let tag = self.number(1)?;
        Ok(match tag {
            ..0x80 => Node::Number(tag),
            0x80..0x90 | 0xde | 0xdf => {
                let count = if tag < 0x90 { tag & 15 } else { self.number(2 << (tag - 0xde))? };
                Node::Map(self.items(count, |reader| reader.entry(depth + 1))?.into_iter().gather())
            }
            0x90..0xa0 | 0xdc | 0xdd => {
                let count = if tag < 0xa0 { tag & 15 } else { self.number(2 << (tag - 0xdc))? };
                Node::List(self.items(count, |reader| reader.node(depth + 1))?)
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
            _ => return Err(Stop::Unprintable),
        })
    }

    fn entry(&mut self, depth: u32) -> Result<(Key, Node), Stop> {
        let key = match self.node(depth)? {
            Node::Number(number) => Key::Number(number),
            Node::Text(name) => Key::Name(name),
            _ => return Err(Stop::Unprintable),
        };
        Ok((key, self.node(depth).map_err(|_| Stop::Unprintable)?))
    }
}
