//! Random valid modules of LLVM IR, one for each seed: a kernel and the functions that it calls, with nested, divergent and
//! irreducible loops, switches, private arrays, LDS, atomics and vectors.

use std::fmt::Write;

const HEADER: &str = "\
%Item = type { i32, i16, float, <4 x float> }
@tile = internal addrspace(3) global [256 x i32] poison
@total = internal addrspace(3) global i32 poison
";
const PARAMETERS: &str = "ptr addrspace(1) %out, ptr addrspace(4) %table, ptr %items, i32 %n, i32 %m, i64 %w";
const MAX_DEPTH: u32 = 3;

pub fn module(seed: u64) -> String {
    let mut text = HEADER.to_owned();
    let kinds =
        [("internal void @inlined", "alwaysinline"), ("void @called", "noinline"), ("amdgpu_kernel void @kernel", "")];
    for (index, (name, attributes)) in kinds.into_iter().enumerate() {
        let dice = fastrand::Rng::with_seed(seed * 3 + index as u64);
        let values = ["%n", "%m", "%id"].map(String::from).into();
        let mut writer =
            Writer { dice, text: String::new(), count: 0, block: "entry".into(), values, calls: index == 2 };
        writer.statements(0);
        write!(
            text,
            "\ndefine {name}({PARAMETERS}) {attributes} {{\nentry:\n  %array = alloca [8 x i32], addrspace(5)\n  \
             %id = call i32 @llvm.amdgcn.workitem.id.x()\n{}  ret void\n}}\n",
            writer.text
        )
        .unwrap();
    }
    text
}

struct Writer {
    dice: fastrand::Rng,
    text: String,
    count: u32,
    block: String,
    /// The `i32` values that are there.
    values: Vec<String>,
    calls: bool,
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.dice.usize(..options.len())]
    }

    fn name(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("{stem}{}", self.count)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn define(&mut self, instruction: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn begin(&mut self, block: &str) {
        writeln!(self.text, "{block}:").unwrap();
        self.block = block.to_owned();
    }

    /// Mostly a recent one.
    fn value(&mut self) -> String {
        let first = if self.dice.bool() { self.values.len() - 3 } else { 0 };
        self.values[self.dice.usize(first..self.values.len())].clone()
    }

    fn operand(&mut self) -> String {
        if self.dice.bool() { self.value() } else { self.pick(&[1, 2, 3, 4, 16, 100]).to_string() }
    }

    fn arithmetic(&mut self) -> String {
        let op = self.pick(&[
            "add",
            "add nsw",
            "add nuw nsw",
            "sub",
            "mul nsw",
            "shl",
            "and",
            "or",
            "xor",
            "lshr",
            "udiv",
            "srem",
        ]);
        let (left, right) = (self.value(), self.operand());
        self.define(format!("{op} i32 {left}, {right}"))
    }

    fn condition(&mut self) -> String {
        let (test, left, right) = (self.pick(&["eq", "ne", "slt", "ult", "sgt"]), self.value(), self.operand());
        self.define(format!("icmp {test} i32 {left}, {right}"))
    }

    /// A pointer to an `i32`, with its type.
    fn address(&mut self, is_written: bool) -> String {
        let index = if self.dice.bool() { self.value() } else { self.arithmetic() };
        let (ty, base, rest) = match self.dice.u32(..5) {
            0 => ("ptr addrspace(3)", "i32, ptr addrspace(3) @tile", ""),
            1 => ("ptr addrspace(5)", "[8 x i32], ptr addrspace(5) %array, i32 0", ""),
            2 => ("ptr", "%Item, ptr %items", ", i32 0"),
            3 if !is_written => ("ptr addrspace(4)", "i32, ptr addrspace(4) %table", ""),
            _ => ("ptr addrspace(1)", "i32, ptr addrspace(1) %out", ""),
        };
        format!("{ty} {}", self.define(format!("getelementptr inbounds {base}, i32 {index}{rest}")))
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.dice.u32(2..5) {
            match self.dice.u32(..if depth < MAX_DEPTH { 14 - depth } else { 8 }) {
                8 | 11 => self.counted_loop(depth + 1),
                9 | 12 => self.choice(depth + 1),
                10 => self.irreducible_loop(),
                13 => self.early_return(),
                kind => {
                    let value = self.step(kind);
                    self.values.push(value);
                }
            }
        }
        let (value, address) = (self.value(), self.address(true));
        self.line(format!("store i32 {value}, {address}"));
    }

    fn step(&mut self, kind: u32) -> String {
        let value = self.value();
        match kind {
            0 | 1 => self.arithmetic(),
            2 | 3 => {
                let address = self.address(false);
                self.define(format!("load i32, {address}"))
            }
            4 => {
                let (op, address) = (
                    self.pick(&["add", "max", "nand", "xchg"]),
                    self.pick(&["addrspace(1) %out", "addrspace(3) @total", "%items"]),
                );
                self.define(format!("atomicrmw {op} ptr {address}, i32 {value} syncscope(\"agent\") monotonic"))
            }
            5 => {
                let wide = self.define(format!("sext i32 {value} to i64"));
                let op = self.pick(&["sdiv", "mul", "urem"]);
                let result = self.define(format!("{op} i64 %w, {wide}"));
                self.define(format!("trunc i64 {result} to i32"))
            }
            6 if self.calls => {
                let callee = self.pick(&["inlined", "called"]);
                self.line(format!("call void @{callee}({})", PARAMETERS.replace("%m", &value)));
                value
            }
            _ => {
                let address = self.define(format!("getelementptr %Item, ptr %items, i32 {value}, i32 3"));
                let vector = self.define(format!("load <4 x float>, ptr {address}"));
                let ratio =
                    self.define(format!("fdiv <4 x float> splat (float 1.0), {vector}, !fpmath !{{float 2.5}}"));
                let sum =
                    self.define(format!("call float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> {ratio})"));
                self.define(format!("fptosi float {sum} to i32"))
            }
        }
    }

    /// Writes a nested part. Gives one of its values, and the block in which it ends.
    fn part(&mut self, depth: u32) -> (String, String) {
        let outer = self.values.len();
        self.statements(depth);
        let value = self.value();
        self.values.truncate(outer);
        (value, self.block.clone())
    }

    fn counted_loop(&mut self, depth: u32) {
        let [head, body, latch, exit] = ["head", "body", "latch", "exit"].map(|stem| self.name(stem));
        let (counter, next, start, bound, step) =
            (self.name("%i"), self.name("%next"), self.operand(), self.operand(), self.operand());
        let before = self.block.clone();
        self.line(format!("br label %{head}"));
        self.begin(&head);
        self.line(format!("{counter} = phi i32 [ {start}, %{before} ], [ {next}, %{latch} ]"));
        self.values.push(counter.clone());
        let (leaves, skipped) = (self.condition(), self.pick(&[&exit, &latch]).clone());
        self.line(format!("br i1 {leaves}, label %{skipped}, label %{body}"));
        self.begin(&body);
        self.part(depth);
        self.line(format!("br label %{latch}"));
        self.begin(&latch);
        self.line(format!("{next} = add nsw i32 {counter}, {step}"));
        let test = self.pick(&["slt", "ne", "ule"]);
        let again = self.define(format!("icmp {test} i32 {next}, {bound}"));
        self.line(format!("br i1 {again}, label %{head}, label %{exit}"));
        self.begin(&exit);
    }

    /// A branch or a switch.
    fn choice(&mut self, depth: u32) {
        let ways: Vec<String> = (0..self.pick(&[2, 2, 3, 4])).map(|_| self.name("way")).collect();
        let join = self.name("join");
        let end = if let [yes, no] = &ways[..] {
            format!("br i1 {}, label %{yes}, label %{no}", self.condition())
        } else {
            let cases = ways[1..].iter().zip([0, 1, 7]).map(|(way, number)| format!("i32 {number}, label %{way} "));
            format!("switch i32 {}, label %{} [ {}]", self.value(), ways[0], cases.collect::<String>())
        };
        self.line(end);
        let mut incoming = Vec::new();
        for way in &ways {
            self.begin(way);
            let (value, block) = self.part(depth + 1);
            incoming.push(format!("[ {value}, %{block} ]"));
            self.line(format!("br label %{join}"));
        }
        self.begin(&join);
        let merged = self.define(format!("phi i32 {}", incoming.join(", ")));
        self.values.push(merged);
    }

    fn irreducible_loop(&mut self) {
        let [left, right, exit] = ["left", "right", "exit"].map(|stem| self.name(stem));
        let entry = self.condition();
        self.line(format!("br i1 {entry}, label %{left}, label %{right}"));
        for (own, other) in [(&left, &right), (&right, &left)] {
            self.begin(own);
            let value = self.define("load volatile i32, ptr addrspace(1) %out".into());
            let again = self.define(format!("icmp ult i32 {value}, %id"));
            self.line(format!("br i1 {again}, label %{other}, label %{exit}"));
        }
        self.begin(&exit);
    }

    fn early_return(&mut self) {
        let (leaves, out, on) = (self.condition(), self.name("leave"), self.name("on"));
        self.line(format!("br i1 {leaves}, label %{out}, label %{on}"));
        self.begin(&out);
        let end = self.pick(&["ret void", "unreachable"]);
        self.line(end.into());
        self.begin(&on);
    }
}
