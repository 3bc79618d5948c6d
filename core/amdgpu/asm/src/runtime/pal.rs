//! PAL metadata: what the front end passed in, with each shader's needs and settings added.

use amdgpu_facts::assembly::pal_register;
use mir::ir::{self, CallingConv};
use mir::{Error, Function, Gather, Result};

use super::document::{Key, Node, Pending};
use super::hardware::lds_block;
use super::program::{PS_INPUT_ADDR, PS_INPUT_ENA, has_trap_handler, stage};
use super::{Hardware, Program, Setup, msgpack};
use crate::expr::{Builtin, Expr, Operator};
use crate::text::{Text, emit};
use amdgpu::info::Convention;

/// The oldest form is a list of registers, in which numbers from here on stand for other things.
const FIRST_PSEUDO_REGISTER: u32 = 0x1000_0000;
const USED_VGPRS: u32 = FIRST_PSEUDO_REGISTER + 0x21;
const USED_SGPRS: u32 = FIRST_PSEUDO_REGISTER + 0x28;
const SCRATCH_SIZE: u32 = FIRST_PSEUDO_REGISTER + 0x44;

const PS_INPUTS: [&str; 16] = [
    "persp_sample",
    "persp_center",
    "persp_centroid",
    "persp_pull_model",
    "linear_sample",
    "linear_center",
    "linear_centroid",
    "line_stipple_tex",
    "pos_x_float",
    "pos_y_float",
    "pos_z_float",
    "pos_w_float",
    "front_face",
    "ancillary",
    "sample_coverage",
    "pos_fixed_pt",
];

/// A map within the pipeline: a table, and an entry of that.
type Place = (&'static str, String);

#[derive(Default)]
pub struct Metadata {
    root: Node,
    is_register_list: bool,
    version: (u64, u64),
    /// Bits to add to registers.
    bits: Vec<(u32, Expr)>,
    /// As in llc, these overwrite what later functions wrote to the same place.
    pending: Vec<(Place, Pending)>,
}

impl Metadata {
    pub fn new(module: &ir::Module) -> Result<Metadata> {
        let mut metadata = Metadata { version: (2, 6), ..Metadata::default() };
        if let Some(&tuple) = module.named_metadata("amdgpu.pal.metadata.msgpack").first() {
            if let Some(text) = module.md_operand(tuple, 0).and_then(|text| module.md_string(text)) {
                metadata.root = msgpack::read(&ir::string_bytes(text).collect::<Vec<u8>>()).ok_or_else(|| {
                    Error::unsupported("!amdgpu.pal.metadata.msgpack that is broken or holds binary values")
                })?;
            }
        } else if let Some(&tuple) = module.named_metadata("amdgpu.pal.metadata").first() {
            metadata.is_register_list = true;
            for pair in module.md_operands(tuple).chunks_exact(2) {
                let number = |node: Option<ir::MdId>| Some(module.md_uint(node?)? as u32);
                metadata.bits.extend(number(pair[0]).zip(number(pair[1]).map(Expr::from)));
            }
        }
        if let Some(Node::List(version)) = metadata.root.map().get(&"amdpal.version".into())
            && let [major, minor, ..] = &version[..]
        {
            metadata.version = (major.number(), minor.number());
        }
        Ok(metadata)
    }

    fn table(&mut self, name: &str) -> &mut Node {
        let pipelines = self.root.entry("amdpal.pipelines").items();
        pipelines.resize(pipelines.len().max(1), Node::Nil);
        pipelines[0].entry(name)
    }

    fn at(&mut self, place: &Place) -> &mut Node {
        self.table(place.0).entry(&*place.1)
    }

    fn write(&mut self, place: &Place, entry: Pending) {
        if !entry.write_to(self.at(place)) {
            self.pending.push((place.clone(), entry));
        }
    }

    pub fn add_shader(&mut self, setup: &Setup, program: &Program) {
        let (name, rsrc1, order) = stage(setup.convention);
        let place = (".hardware_stages", format!(".{name}"));
        let scratch = Builtin::AlignTo.of([program.scratch.clone(), 16.into()]);
        let counts = [
            (".vgpr_count", USED_VGPRS, &program.allocated_vgprs),
            (".sgpr_count", USED_SGPRS, &program.allocated_sgprs),
            (".scratch_memory_size", SCRATCH_SIZE, &scratch),
        ];
        for (key, first_register, count) in counts {
            match self.is_register_list {
                true => self.bits.push((first_register + order, count.clone())),
                false => self.write(&place, Pending::number(key, count)),
            }
        }
        self.at(&place).set(".entry_point_symbol", setup.name);
        if self.version < (3, 6) {
            self.at(&place).set(".entry_point", format!("_amdgpu_{name}_main"));
        }
        if setup.dynamic_vgpr_block != 0 && setup.dynamic_vgpr_scratch != 0 {
            self.at(&place).set(".dynamic_vgpr_saved_count", setup.dynamic_vgpr_scratch / 4);
        }
        if setup.st.has_agprs() {
            self.write(&place, Pending::number(".agpr_count", &program.agprs));
        }
        if self.version.0 < 3 {
            return self.add_registers(setup, program, rsrc1);
        }
        self.at(&place).set(".debug_mode", false);
        self.write(&place, Pending::flag(".scratch_en", &program.uses_scratch));
        self.add_modes(setup, program, setup.convention);
        if setup.convention == CallingConv::AMDGPU_PS {
            let block_bytes = 512 * Hardware::of(&setup.st).pixel_lds_blocks;
            let registers = self.table(".graphics_registers");
            registers.set(".ps_extra_lds_size", program.pixel_lds_blocks(&setup.st).wrapping_mul(block_bytes));
            for (key, bits) in
                [(".spi_ps_input_ena", setup.ps_input_enable), (".spi_ps_input_addr", setup.ps_input_addr)]
            {
                (0..)
                    .zip(PS_INPUTS)
                    .for_each(|(bit, input)| registers.entry(key).set(&format!(".{input}_ena"), bits >> bit & 1 != 0));
            }
        }
    }

    /// Before version 3, settings are the bits of registers.
    fn add_registers(&mut self, setup: &Setup, program: &Program, rsrc1: u32) {
        let has_scratch = program.scratch_blocks.clone().with(Operator::Greater, 0) & 1;
        let rsrc2 = if setup.convention.is_compute() { program.rsrc2(setup) } else { has_scratch };
        self.bits.extend([(rsrc1, program.rsrc1(setup, setup.convention)), (rsrc1 + 1, rsrc2)]);
        if setup.convention == CallingConv::AMDGPU_PS {
            let lds = (program.pixel_lds_blocks(&setup.st) & 255) << 8;
            let inputs =
                [(rsrc1 + 1, lds), (PS_INPUT_ENA, setup.ps_input_enable), (PS_INPUT_ADDR, setup.ps_input_addr)];
            self.bits.extend(inputs.map(|(register, bits)| (register, bits.into())));
        }
        let (register, wave32_bit) = match setup.convention {
            CallingConv::AMDGPU_HS => (0xa2d5, 21),
            CallingConv::AMDGPU_GS => (0xa2d5, 22),
            CallingConv::AMDGPU_VS => (0xa2d5, 23),
            CallingConv::AMDGPU_PS => (0xa1b6, 15),
            CallingConv::AMDGPU_CS => (0x2e00, 15),
            _ => return,
        };
        if setup.st.is_wave32() {
            self.bits.push((register, (1 << wave32_bit).into()));
        }
    }

    /// From version 3 on, they have names.
    fn add_modes(&mut self, setup: &Setup, program: &Program, convention: CallingConv) {
        let st = &setup.st;
        if convention.is_compute() && setup.dynamic_vgpr_block != 0 {
            self.table(".compute_registers").set(".dynamic_vgpr_en", true);
        }
        let modes = self.at(&(".hardware_stages", format!(".{}", stage(convention).0)));
        if st.has_ieee_mode() {
            modes.set(".ieee_mode", setup.mode.ieee);
        }
        modes.set(".wgp_mode", st.in_wgp_mode());
        modes.set(".mem_ordered", program.is_ordered);
        modes.set(".forward_progress", program.is_ordered);
        if convention.is_compute() {
            modes.set(".trap_present", has_trap_handler(st));
            modes.set(".excp_en", 0u32);
        }
        let lds = modes.entry(".lds_size").number().max(u64::from(program.lds_blocks) * u64::from(lds_block(st).1));
        modes.set(".lds_size", lds);
    }

    /// For a function that shaders of other modules call. It counts towards the compute stage.
    pub fn add_callable(&mut self, func: &Function, setup: &Setup, program: &Program) {
        let compute = CallingConv::AMDGPU_CS;
        if self.version.0 < 3 {
            let rsrc1 = stage(compute).1;
            self.bits.extend([(rsrc1, program.rsrc1(setup, compute)), (rsrc1 + 1, program.rsrc2(setup))]);
        } else {
            self.add_modes(setup, program, compute);
        }
        let place = (".shader_functions", setup.name.to_string());
        self.at(&place).set(".stack_frame_size_in_bytes", func.frame.stack_size as u32);
        self.at(&place).set(".backend_stack_size", func.frame.stack_size as u32);
        self.at(&place).set(".lds_size", setup.lds_size);
        self.write(&place, Pending::number(".vgpr_count", &program.allocated_vgprs));
        self.write(&place, Pending::number(".sgpr_count", &program.allocated_sgprs));
    }

    pub fn print(mut self, text: &mut Text) {
        for (place, entry) in std::mem::take(&mut self.pending) {
            entry.write_to(self.at(&place));
        }
        let mut registers = std::mem::take(self.table(".registers"));
        for (register, bits) in &self.bits {
            let value = registers.entry(*register);
            *value = Node::Number(value.number() | bits.value().unwrap_or(0) as u64);
        }
        let registers = std::mem::take(registers.map());
        if self.is_register_list {
            let pair = |(key, value): (&Key, &Node)| match key {
                Key::Number(register) => Some(format!("{register:#x},{:#x}", value.number() as u32)),
                Key::Name(_) => None,
            };
            if !registers.is_empty() {
                emit!(
                    text,
                    "\t.amd_amdgpu_pal_metadata {}",
                    registers.iter().filter_map(pair).collect::<Vec<_>>().join(",")
                );
            }
            return;
        }
        let with_name = |key: Key| match key {
            Key::Number(number) => pal_register(number).map_or(key, |name| Key::Name(format!("{number:#x} ({name})"))),
            Key::Name(_) => key,
        };
        *self.table(".registers") =
            Node::Map(registers.into_iter().map(|(key, value)| (with_name(key), value)).gather());
        emit!(text, "\t.amdgpu_pal_metadata\n{}\t.end_amdgpu_pal_metadata", self.root.to_yaml(true));
    }
}
