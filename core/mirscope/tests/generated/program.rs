//! Random valid functions in SSA form, as instruction selection leaves them. A seed always gives the same text.

use std::fmt::Write;

pub const TRIPLE: &str = "amdgcn-amd-amdhsa";
pub const CPUS: [&str; 3] = ["gfx942", "gfx1010", "gfx1200"];

/// The register classes of values, by the letter that stands for them in a pattern. Besides these, `m` is a
/// lane mask and `z` a scalar that is neither M0 nor EXEC.
const CLASSES: [(char, &str); 4] = [('v', "vgpr_32"), ('w', "vreg_64"), ('s', "sreg_32"), ('t', "sreg_64")];

/// Statements, with their instructions apart by `;`. In braces, a capital makes a new value and a small letter picks
/// one in scope. `x` is any 32-bit value or a constant, `k` a constant, `o` an offset and `f` a stack object. A capital
/// with a digit is a temporary. `E`, `M` and `C` after `+` are the usual implicit operands.
const STATEMENTS: &[&str] = &[
    "{V} = V_MOV_B32_e32 {k} +E",
    "{S} = S_MOV_B32 {k}",
    "{T} = S_MOV_B64 {o}",
    "{V} = COPY {s}",
    "{V} = COPY {v}",
    "{W} = COPY {t}",
    "{V} = COPY {w}.sub0",
    "{S} = COPY {t}.sub1",
    "{S} = COPY {v}",
    "{W} = REG_SEQUENCE {v}, %subreg.sub0, {v}, %subreg.sub1",
    "{T} = REG_SEQUENCE {s}, %subreg.sub0, {s}, %subreg.sub1",
    "{S} = S_ADD_I32 {s}, {s} +C",
    "{S} = S_AND_B32 {s}, {k} +C",
    "{S} = S_LSHL_B32 {s}, 3 +C",
    "{S} = S_MUL_I32 {s}, {s}",
    "{T} = S_XOR_B64 {t}, {t} +C",
    "S_CMP_LT_I32 {s}, {s}, implicit-def $scc; {S} = S_CSELECT_B32 {s}, {k}, implicit $scc",
    "{V} = V_ADD_U32_e64 {s}, {v}, 0 +E",
    "{V} = V_SUB_U32_e64 {v}, {v}, 0 +E",
    "{V} = V_AND_B32_e32 {x}, {v} +E",
    "{V} = V_XOR_B32_e64 {v}, {s} +E",
    "{V1} = V_LSHRREV_B32_e64 16, {v} +E; {V} = V_OR_B32_e64 {v1}, {v} +E",
    "{V} = V_MUL_LO_U32_e64 {v}, {v} +E",
    "{V} = nofpexcept V_ADD_F32_e64 0, {v}, 1, {v}, 0, 0 +M",
    "{V} = nofpexcept V_MUL_F32_e32 {x}, {v} +M",
    "{V} = nofpexcept V_FMAC_F32_e64 0, {v}, 0, {v}, 0, {v}, 0, 0 +M",
    "{V} = nofpexcept V_RCP_F32_e64 0, {v}, 0, 0 +M",
    "{W} = nofpexcept V_FMA_F64_e64 0, {w}, 0, {w}, 0, {w}, 0, 0 +M",
    "{W} = V_ADD_U64_PSEUDO {w}, {t}, implicit-def dead $vcc +E",
    "{V1} = V_MOV_B32_dpp {v}, {v}, 177, 15, 15, 1 +E; {V} = V_ADD_U32_e32 {v1}, {v} +E",
    "{M} = V_CMP_LT_U32_e64 {s}, {v} +E",
    "{M} = S_AND_B# {m}, {m} +C",
    "{V} = V_CNDMASK_B32_e64 0, {v}, 0, {v}, {m} +E",
    "{Z1} = V_READFIRSTLANE_B32 {v} +E; {S} = COPY {z1}",
    "{V} = GLOBAL_LOAD_DWORD {w}, {o}, 0 +E :: (load (s32), addrspace 1)",
    "{W} = GLOBAL_LOAD_DWORDX2 {w}, {o}, 0 +E :: (load (s64), addrspace 1)",
    "{W1} = COPY {w}; {V} = GLOBAL_LOAD_DWORD {w1}, 0, 0 +E :: (load (s32), addrspace 1); \
     {V} = GLOBAL_LOAD_DWORD {w1}, 4, 0 +E :: (load (s32), addrspace 1)",
    "{V} = FLAT_LOAD_DWORD {w}, 0, 0 +E, implicit $flat_scr :: (volatile load (s32))",
    "GLOBAL_STORE_DWORD {w}, {v}, {o}, 0 +E :: (store (s32), addrspace 1)",
    "{V} = GLOBAL_ATOMIC_ADD_RTN {w}, {v}, 0, 1 +E :: (load store syncscope(\"agent\") acq_rel (s32), addrspace 1)",
    "{V} = DS_READ_B32_gfx9 {v}, {o}, 0 +E :: (load (s32), addrspace 3)",
    "DS_WRITE_B32_gfx9 {v}, {v}, {o}, 0 +E :: (store (s32), addrspace 3)",
    "{Z1} = S_LOAD_DWORD_IMM {t}, {o}, 0 :: (dereferenceable invariant load (s32), addrspace 4); {S} = COPY {z1}",
    "{V} = V_MOV_B32_e32 {f} +E",
    "{S} = S_ADD_I32 {f}, {o} +C",
    "INLINEASM &\"\", 1, 12, implicit-def dead early-clobber $vgpr1, 12, implicit-def dead early-clobber $sgpr6",
];

const SCRATCH: &[&str] = &[
    "{V} = SCRATCH_LOAD_DWORD_SADDR {f}, {o}, 0 +E, implicit $flat_scr :: (load (s32), addrspace 5)",
    "SCRATCH_STORE_DWORD_SADDR {v}, {f}, {o}, 0 +E, implicit $flat_scr :: (store (s32), addrspace 5)",
];

const BUFFER_SCRATCH: &[&str] = &[
    "{V} = BUFFER_LOAD_DWORD_OFFEN {f}, $sgpr0_sgpr1_sgpr2_sgpr3, 0, {o}, 0, 0 +E :: (load (s32), addrspace 5)",
    "BUFFER_STORE_DWORD_OFFEN {v}, {f}, $sgpr0_sgpr1_sgpr2_sgpr3, 0, {o}, 0, 0 +E :: (store (s32), addrspace 5)",
];

const CALL: &str = "ADJCALLSTACKUP 0, 0 +C; \
    {T1} = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @callee, target-flags(amdgpu-rel32-hi) @callee +C; \
    $vgpr0 = COPY {v}; $sgpr30_sgpr31 = SI_CALL {t1}, @callee, csr_amdgpu, implicit $vgpr0, implicit-def $vgpr0; \
    ADJCALLSTACKDOWN 0, 0 +C; {V} = COPY $vgpr0";

const CONSTANTS: [i32; 10] = [0, 1, -1, 7, 64, 255, 65535, 4096, 1065353216, -123456];
const STACK_SIZES: [u32; 4] = [128, 256, 4096, 20000];

/// A module with one function for each seed, named `fSEED`.
pub fn module(cpu: &str, seeds: std::ops::Range<u64>) -> String {
    let mut ir = String::from("--- |\n  declare hidden i32 @callee(i32)\n");
    let mut functions = String::new();
    for seed in seeds {
        let mut writer = Writer::new(cpu, seed);
        let (convention, attributes) = match writer.is_kernel {
            true => ("amdgpu_kernel ", " \"amdgpu-no-flat-scratch-init\""),
            false => ("", ""),
        };
        writeln!(ir, "  define {convention}void @f{seed}(){attributes} {{\n    ret void\n  }}").unwrap();
        functions += &writer.function(seed);
    }
    ir + "...\n" + &functions
}

struct Writer<'a> {
    cpu: &'a str,
    random: fastrand::Rng,
    is_kernel: bool,
    /// A few statements, so that a function repeats them and passes find something to merge.
    vocabulary: Vec<&'static str>,
    body: String,
    /// The values that dominate the end of the text, by letter and number.
    scope: Vec<(char, u32)>,
    registers: u32,
    blocks: u32,
    block: u32,
}

impl<'a> Writer<'a> {
    fn new(cpu: &'a str, seed: u64) -> Writer<'a> {
        let mut random = fastrand::Rng::with_seed(seed);
        let is_kernel = random.bool();
        let mut vocabulary = [STATEMENTS, if cpu == "gfx1010" { BUFFER_SCRATCH } else { SCRATCH }].concat();
        vocabulary.extend([CALL; 3].into_iter().filter(|_| !is_kernel));
        random.shuffle(&mut vocabulary);
        vocabulary.truncate(random.u32(6..30) as usize);
        Writer {
            cpu,
            random,
            is_kernel,
            vocabulary,
            body: String::new(),
            scope: vec![],
            registers: 0,
            blocks: 1,
            block: 0,
        }
    }

    fn function(&mut self, seed: u64) -> String {
        self.write(
            "{V} = COPY $vgpr0; {T} = COPY $sgpr4_sgpr5; {S} = COPY $sgpr6; {W} = COPY {t}; \
             {V} = GLOBAL_LOAD_DWORD {w}, 0, 0 +E :: (load (s32), addrspace 1); {M} = V_CMP_EQ_U32_e64 {v}, {s} +E",
        );
        self.statements(0);
        for _ in 0..self.random.u32(1..8) {
            self.write("GLOBAL_STORE_DWORD {w}, {v}, {o}, 0 +E :: (volatile store (s32), addrspace 1)");
        }
        self.write(if self.is_kernel { "S_ENDPGM 0" } else { "$vgpr0 = COPY {v}; SI_RETURN implicit $vgpr0" });
        let has_calls = self.body.contains("SI_CALL");
        let mut text = format!("---\nname: f{seed}\ntracksRegLiveness: true\n");
        writeln!(text, "frameInfo:\n  hasCalls: {has_calls}\n  adjustsStack: {has_calls}\nstack:").unwrap();
        for id in 0..2 {
            let (size, alignment) = (self.any(&STACK_SIZES), self.any(&[4, 4, 16, 64]));
            writeln!(text, "  - {{ id: {id}, size: {size}, alignment: {alignment} }}").unwrap();
        }
        writeln!(text, "machineFunctionInfo:\n  isEntryFunction: {}\n  stackPtrOffsetReg: $sgpr32", self.is_kernel)
            .unwrap();
        if !self.is_kernel {
            text += "  frameOffsetReg: $sgpr33\n";
        }
        if self.cpu == "gfx1010" {
            text += "  scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3\n  argumentInfo:\n";
            text += "    privateSegmentBuffer: { reg: $sgpr0_sgpr1_sgpr2_sgpr3 }\n";
            text += if self.is_kernel { "    privateSegmentWaveByteOffset: { reg: $sgpr7 }\n" } else { "" };
        }
        text + "body: |\n  bb.0:\n    liveins: $vgpr0, $sgpr4_sgpr5, $sgpr6\n" + &self.body + "...\n"
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..if depth == 0 { 30 } else { 9 }) {
            match self.random.u32(..if depth < 3 { 24 } else { 20 }) {
                choice @ 20..=21 => self.conditional(depth, choice == 21),
                choice @ 22..=23 => self.repetition(depth, choice == 23),
                _ => {
                    let index = self.random.u32(..self.vocabulary.len() as u32);
                    self.write(self.vocabulary[index as usize]);
                }
            }
        }
    }

    /// An `if` whose lanes may go different ways, or else one on SCC with an `else`.
    fn conditional(&mut self, depth: u32, is_divergent: bool) {
        let [then, otherwise, join] = [(); 3].map(|()| self.new_block());
        let (outer, head) = (self.scope.len(), self.block);
        let letters: &[char] = if is_divergent { &['v', 'w'] } else { &['v', 's', 'w'] };
        let mut sources = vec![];
        let saved = self.new_register();
        if is_divergent {
            let class = self.class('m');
            self.write(&format!(
                "{{M1}} = V_CMP_NE_U32_e64 {{v}}, {{s}} +E; \
                 %{saved}:{class} = SI_IF {{m1}}, %bb.{join}, implicit-def dead $exec +C +E; S_BRANCH %bb.{then}"
            ));
            sources.push((head, self.picks(letters)));
        } else {
            self.write(&format!(
                "S_CMP_LG_U32 {{s}}, {{k}}, implicit-def $scc; S_CBRANCH_SCC1 %bb.{otherwise}, implicit $scc; S_BRANCH %bb.{then}"
            ));
        }
        for &arm in &[then, otherwise][..if is_divergent { 1 } else { 2 }] {
            self.start(arm);
            self.statements(depth + 1);
            sources.push((self.block, self.picks(letters)));
            self.write(&format!("S_BRANCH %bb.{join}"));
            self.scope.truncate(outer);
        }
        self.start(join);
        for (index, letter) in letters.iter().enumerate() {
            let inputs: Vec<_> =
                sources.iter().map(|(block, values)| format!("%{}, %bb.{block}", values[index])).collect();
            self.write(&format!("{{{}}} = PHI {}", letter.to_ascii_uppercase(), inputs.join(", ")));
        }
        if is_divergent {
            self.write(&format!("SI_END_CF %{saved}, implicit-def dead $exec +C +E"));
        }
    }

    /// A loop that carries a vector, and either a scalar counter or the lanes that have left.
    fn repetition(&mut self, depth: u32, is_divergent: bool) {
        let [header, exit] = [(); 2].map(|()| self.new_block());
        let [zero, state, next_state, next_vector] = [(); 4].map(|()| self.new_register());
        let (class, mov) = if is_divergent { (self.class('m'), "S_MOV_B#") } else { (self.class('s'), "S_MOV_B32") };
        self.write(&format!("%{zero}:{class} = {mov} 0; S_BRANCH %bb.{header}"));
        let (outer, before, first_vector) = (self.scope.len(), self.block, self.pick('v'));
        let latch = format!("LATCH{header}.");
        self.start(header);
        self.write(&format!(
            "%{state}:{class} = PHI %{zero}, %bb.{before}, %{next_state}, %bb.{latch}; \
             {{V}} = PHI %{first_vector}, %bb.{before}, %{next_vector}, %bb.{latch}"
        ));
        self.scope.extend((!is_divergent).then_some(('s', state)));
        self.statements(depth + 1);
        self.write(&format!("%{next_vector}:vgpr_32 = V_ADD_U32_e64 {{v}}, {{v}}, 0 +E"));
        self.write(&match is_divergent {
            true => format!(
                "{{M1}} = V_CMP_GT_U32_e64 %{next_vector}, {{s}} +E; %{next_state}:{class} = SI_IF_BREAK {{m1}}, %{state} +C; \
                 SI_LOOP %{next_state}, %bb.{header}, implicit-def dead $exec +C +E; S_BRANCH %bb.{exit}"
            ),
            false => format!(
                "%{next_state}:{class} = S_ADD_I32 %{state}, 1 +C; S_CMP_LT_U32 %{next_state}, {{k}}, implicit-def $scc; \
                 S_CBRANCH_SCC1 %bb.{header}, implicit $scc; S_BRANCH %bb.{exit}"
            ),
        });
        self.body = self.body.replace(&latch, &self.block.to_string());
        self.start(exit);
        if is_divergent {
            self.write(&format!("SI_END_CF %{next_state}, implicit-def dead $exec +C +E"));
            self.scope.truncate(outer);
        }
        self.scope.push(('v', next_vector));
    }

    fn new_block(&mut self) -> u32 {
        self.blocks += 1;
        self.blocks - 1
    }

    fn new_register(&mut self) -> u32 {
        self.registers += 1;
        self.registers - 1
    }

    fn start(&mut self, block: u32) {
        writeln!(self.body, "  bb.{block}:").unwrap();
        self.block = block;
    }

    fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.u32(..choices.len() as u32) as usize]
    }

    /// Mostly a recent value, so that chains form, and sometimes an old one, so that registers stay busy.
    fn pick(&mut self, letter: char) -> u32 {
        let reach = if self.random.u32(..3) == 0 { usize::MAX } else { 2 };
        let values = self.scope.iter().rev().filter(|value| value.0 == letter).take(reach);
        self.any(&values.map(|value| value.1).collect::<Vec<_>>())
    }

    fn picks(&mut self, letters: &[char]) -> Vec<u32> {
        letters.iter().map(|&letter| self.pick(letter)).collect()
    }

    fn class(&self, letter: char) -> &'static str {
        match (letter, self.cpu == "gfx942") {
            ('m', true) => "sreg_64_xexec",
            ('m', false) | ('z', _) => "sreg_32_xm0_xexec",
            ('w', true) => "vreg_64_align2",
            _ => CLASSES.iter().find(|class| class.0 == letter).unwrap().1,
        }
    }

    fn write(&mut self, statement: &str) {
        let statement = statement
            .replace(" +E", ", implicit $exec")
            .replace(" +M", ", implicit $mode, implicit $exec")
            .replace(" +C", ", implicit-def dead $scc")
            .replace('#', if self.cpu == "gfx942" { "64" } else { "32" });
        let mut temporary = 0;
        for instruction in statement.split("; ") {
            let (mut line, mut results) = (String::from("    "), vec![]);
            for (index, piece) in instruction.split(['{', '}']).enumerate() {
                let letter = piece.chars().next().unwrap_or_default();
                line += &match letter {
                    _ if index % 2 == 0 => piece.to_owned(),
                    'A'..='Z' => {
                        let (letter, number) = (letter.to_ascii_lowercase(), self.new_register());
                        if piece.len() == 1 {
                            results.push((letter, number))
                        } else {
                            temporary = number
                        }
                        format!("%{number}:{}", self.class(letter))
                    }
                    _ if piece.len() > 1 => format!("%{temporary}"),
                    'k' => self.any(&CONSTANTS).to_string(),
                    'o' => (4 * self.random.u32(..8)).to_string(),
                    'f' => format!("%stack.{}", self.random.u32(..2)),
                    'x' => match self.any(&['v', 's', 'k']) {
                        'k' => self.any(&CONSTANTS).to_string(),
                        letter => format!("%{}", self.pick(letter)),
                    },
                    _ => format!("%{}", self.pick(letter)),
                };
            }
            self.body += &(line + "\n");
            self.scope.extend(results);
        }
    }
}
