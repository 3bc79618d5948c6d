//! Register pressure along one function of After.

use crate::growing;

growing! {
    pub struct PressureChart {
        pub function: String,
        /// The line in After of each instruction.
        pub lines: Vec<u32>,
        /// With the AGPRs.
        pub vgprs: Curve,
        pub sgprs: Curve,
    }

    /// The pressure on one kind of register, in registers of 32 bits.
    pub struct Curve {
        /// What is live at each instruction.
        pub figures: Vec<u32>,
        /// The most that the allocator may use. Beyond it, it spills.
        pub budget: u32,
        /// The most that leaves room for another wave, if this kind limits the occupancy.
        pub next_wave: Option<u32>,
        /// The first instruction with the highest figure, as a place in `figures`.
        pub peak: u32,
        /// What is live there, the largest first. The sizes add up to the figure.
        pub live: Vec<LiveValue>,
    }

    pub struct LiveValue {
        /// The register.
        pub name: String,
        /// How many of its 32-bit registers are live.
        pub size: u32,
        /// The line in After and the opcode of the nearest instruction above that writes it, unless it is live in.
        pub definition: Option<(u32, String)>,
    }
}
