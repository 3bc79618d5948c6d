//! Image instructions, which have an opcode for each encoding and each size of data and address.

use mir::Opcode;
use mir::facts::blob::{Names, U8Lists, U8s, U16s};

use crate::storage::{Table, blob, table};

/// The opcode of row 0 of the two tables below.
static FIRST: Table<U16s> = table!(blob().column("image.first"));
/// The operation plus one.
static OPERATIONS: Table<U16s> = table!(blob().column("image.base"));
static FORMS: Table<U16s> = table!(blob().column("image.form"));
static FLAGS: Table<U16s> = table!(blob().column("image_base.flags"));
static EXTRA_ARGS: Table<U8s> = table!(blob().column("image_base.extra_args"));
static DIMS: Table<U8Lists> = table!(blob().lists("image_dim"));
static DIM_NAMES: Table<Names> = table!(blob().names("image_dim.name"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Gfx10,
    /// With the address in separate registers.
    Gfx10Nsa,
    Gfx11,
    Gfx11Nsa,
    Gfx12,
    Gfx6,
    Gfx8,
    Gfx90a,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ImageFlags: u16 {
        const STORE = 1;
        const ATOMIC = 1 << 1;
        /// A compare-and-swap, which has twice the data.
        const ATOMIC_X2 = 1 << 2;
        const SAMPLER = 1 << 3;
        const GATHER4 = 1 << 4;
        const GRADIENTS = 1 << 5;
        const G16 = 1 << 6;
        const COORDINATES = 1 << 7;
        const LOD_CLAMP_OR_MIP = 1 << 8;
        const HAS_D16 = 1 << 9;
        const MSAA = 1 << 10;
        const BVH = 1 << 11;
        const A16 = 1 << 12;
        const NO_RETURN = 1 << 13;
        const POINT_SAMPLE_ACCEL = 1 << 14;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// The same for all forms of one operation.
    pub operation: u16,
    pub encoding: Encoding,
    pub data_dwords: u32,
    pub address_dwords: u32,
    pub address_operands: u32,
}

impl Image {
    pub fn of(opcode: Opcode) -> Option<Image> {
        use Encoding::*;
        let row = opcode.0.checked_sub(FIRST.at(0))?.into();
        let form = u32::from(FORMS.at(row));
        Some(Image {
            operation: OPERATIONS.at(row).checked_sub(1)?,
            encoding: [Gfx10, Gfx10Nsa, Gfx11, Gfx11Nsa, Gfx12, Gfx6, Gfx8, Gfx90a][form as usize & 7],
            data_dwords: form >> 3 & 15,
            address_dwords: form >> 7 & 31,
            address_operands: form >> 12,
        })
    }

    /// The opcode with this operation, encoding and sizes in dwords.
    pub fn opcode(self) -> Option<Opcode> {
        let rows = OPERATIONS.iter().zip(FIRST.at(0)..).filter(|&(operation, _)| operation == self.operation + 1);
        rows.map(|(_, opcode)| Opcode(opcode)).find(|&opcode| {
            Image::of(opcode).is_some_and(|form| Image { address_operands: self.address_operands, ..form } == self)
        })
    }

    pub fn flags(self) -> ImageFlags {
        ImageFlags::from_bits_retain(FLAGS.at(self.operation.into()))
    }

    /// The offset, bias and comparison that come before the coordinates.
    pub fn extra_args(self) -> u32 {
        EXTRA_ARGS.at(self.operation.into()).into()
    }

    /// The dwords of address that the operation reads.
    pub fn needed_address_dwords(self, dim: Dim, a16: bool, cpu_has_g16: bool) -> u32 {
        let has = |flag| self.flags().contains(flag);
        let coordinates = if has(ImageFlags::COORDINATES) { dim.coordinates } else { 0 };
        let components = coordinates + u32::from(has(ImageFlags::LOD_CLAMP_OR_MIP));
        let gradients = match has(ImageFlags::GRADIENTS) {
            false => 0,
            true if has(ImageFlags::G16) || a16 && !cpu_has_g16 => (dim.gradients / 2).next_multiple_of(2),
            true => dim.gradients,
        };
        self.extra_args() + gradients + if a16 { components.div_ceil(2) } else { components }
    }
}

/// What a `dim` operand means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim {
    pub name: &'static str,
    pub coordinates: u32,
    pub gradients: u32,
    pub msaa: bool,
    pub array: bool,
}

impl Dim {
    pub fn encoded_as(encoding: u8) -> Option<Dim> {
        let fields = DIMS.at(encoding.into());
        (!fields.is_empty()).then(|| Dim {
            name: DIM_NAMES.at(encoding.into()),
            coordinates: fields.at(0).into(),
            gradients: fields.at(1).into(),
            msaa: fields.at(2) != 0,
            array: fields.at(3) != 0,
        })
    }
}
