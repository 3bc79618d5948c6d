//! Low-level types: the sizes and shapes of generic virtual registers and of memory accesses.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Llt {
    /// The size of the scalar or pointer, or of one element.
    pub element_bits: u32,
    /// The address space, if the scalar or the elements are pointers.
    pub address_space: Option<u32>,
    /// The number of elements, or 0 for no vector.
    pub elements: u16,
    pub scalable: bool,
}

impl Llt {
    pub const fn scalar(bits: u32) -> Llt {
        Llt { element_bits: bits, address_space: None, elements: 0, scalable: false }
    }

    pub const fn bytes(count: u64) -> Llt {
        Llt::scalar((count as u32).wrapping_mul(8))
    }

    pub const fn pointer(address_space: u32, bits: u32) -> Llt {
        Llt { address_space: Some(address_space), ..Llt::scalar(bits) }
    }

    pub const fn vector(elements: u16, element: Llt) -> Llt {
        Llt { elements, ..element }
    }

    pub const fn is_vector(self) -> bool {
        self.elements != 0
    }

    pub const fn is_pointer(self) -> bool {
        !self.is_vector() && self.address_space.is_some()
    }

    pub const fn is_scalar(self) -> bool {
        !self.is_vector() && self.address_space.is_none()
    }

    /// The element type of a vector; any other type itself.
    pub const fn element(self) -> Llt {
        Llt { elements: 0, scalable: false, ..self }
    }

    pub fn size_in_bits(self) -> u64 {
        u64::from(self.element_bits) * u64::from(self.elements.max(1))
    }

    pub fn size_in_bytes(self) -> u64 {
        self.size_in_bits().div_ceil(8)
    }
}

impl fmt::Display for Llt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.address_space {
            _ if self.is_vector() => {
                write!(f, "<{}{} x {}>", if self.scalable { "vscale x " } else { "" }, self.elements, self.element())
            }
            Some(space) => write!(f, "p{space}"),
            None => write!(f, "s{}", self.element_bits),
        }
    }
}
