// Assembly templates, and the symbolic names of operand values.
//
// `run` weakens the symbols of LLVM's instruction printer, so the definitions below replace its operand printers.
// Printing an instruction then gives its fixed text, with a mark wherever an operand goes.
#pragma once

#include "instructions.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"

// LLVM's printer, and the variant of the Rust enum `Field` that stands for it.
#define PRINTERS(X)                                                                                                    \
  X(RegularOperand, Operand)                                                                                           \
  X(Operand, Operand) X(VOPDst, Operand) X(VINTRPDst, Operand) X(OperandAndFPInputMods, FloatSource)                   \
  X(OperandAndIntInputMods, IntSource) X(AVLdSt32Align2RegOp, FirstOfPair) X(U16ImmOperand, Hex16)                     \
  X(U32ImmOperand, Hex32) X(SMRDOffset8, Hex32) X(SMRDLiteralOffset, Hex32) X(SMEMOffset, SignedHex)                   \
  X(Offset, Offset) X(FlatOffset, FlatOffset) X(CPol, CachePolicy) X(Dim, Dim) X(R128A16, R128OrA16)                   \
  X(FORMAT, BufferFormat) X(BLGP, LaneGroup) X(DPP8, Dpp8) X(DPPCtrl, DppControl) X(DppBoundCtrl, BoundControl)        \
  X(DppFI, FetchInactive) X(SDWADstSel, DstSel) X(SDWASrc0Sel, Src0Sel) X(SDWASrc1Sel, Src1Sel)                        \
  X(SDWADstUnused, DstUnused) X(ExpSrc0, ExportSource) X(ExpSrc1, ExportSource) X(ExpSrc2, ExportSource)               \
  X(ExpSrc3, ExportSource) X(ExpTgt, ExportTarget) X(OpSel, OpSel) X(OpSelHi, OpSelHi) X(NegLo, NegLo)                 \
  X(NegHi, NegHi) X(IndexKey8bit, IndexKey) X(IndexKey16bit, IndexKey) X(InterpSlot, InterpSlot)                       \
  X(InterpAttr, InterpAttr) X(InterpAttrChan, InterpChannel) X(GPRIdxMode, IndexMode) X(OModSI, OutputModifier)        \
  X(SendMsg, Message) X(Swizzle, Swizzle) X(SWaitCnt, WaitCounts) X(DepCtr, Dependencies) X(SDelayALU, AluDelay)       \
  X(Hwreg, HardwareReg) X(Endpgm, EndCode) X(FP64ImmOperand, Float64) X(IndexKey32bit, IndexKey)                       \
  X(BitOp3, TruthTable) X(ScaleSel, ScaleSelect) X(MatrixAFMT, FormatOfA) X(MatrixBFMT, FormatOfB)                     \
  X(MatrixAScale, ScaleOfA) X(MatrixBScale, ScaleOfB) X(MatrixAScaleFmt, ScaleFormatOfA)                               \
  X(MatrixBScaleFmt, ScaleFormatOfB)

namespace llvm {
struct AMDGPUInstPrinter {
  static const char *getRegisterName(MCRegister);
#define DECLARE(printer, field) void print##printer(const MCInst *, u32, const MCSubtargetInfo &, raw_ostream &);
  PRINTERS(DECLARE)
};
#define DEFINE(printer, field)                                                                                         \
  void AMDGPUInstPrinter::print##printer(const MCInst *, u32 index, const MCSubtargetInfo &, raw_ostream &out) {       \
    out << "\n" #field "=" #printer "=" << index << "\n";                                                              \
  }
PRINTERS(DEFINE)

namespace AMDGPU {
MCRegister getMCReg(MCRegister, const MCSubtargetInfo &);
namespace Hwreg {
StringRef getHwreg(u64, const MCSubtargetInfo &);
}
namespace SendMsg {
StringRef getMsgName(u64, const MCSubtargetInfo &), getMsgOpName(int64_t, u64, const MCSubtargetInfo &);
}
namespace MTBUFFormat {
StringRef getDfmtName(u32), getNfmtName(u32, const MCSubtargetInfo &), getUnifiedFormatName(u32, const MCSubtargetInfo &);
}
} // namespace AMDGPU
} // namespace llvm

class Templates {
  const Gpu &gpu;
  std::unique_ptr<MCInstPrinter> printer;

  /// The text, cut before each space and around each mark.
  vector<string> words(const MCInst &inst) const {
    string text;
    raw_string_ostream out(text);
    printer->printInst(&inst, 0, "", *gpu.subtarget, out);
    vector<string> list{""};
    for (char letter : StringRef(text).drop_front()) {
      if ((letter == ' ' || letter == '\n') && !list.back().empty())
        list.emplace_back();
      if (letter != '\n')
        list.back() += letter;
    }
    if (list.back().empty())
      list.pop_back();
    return list;
  }

  /// Printers of the form ` name` or ` name:value` are inlined, so they are found by changing each operand in turn.
  vector<string> marked_words(u32 op) const {
    MCInst inst;
    inst.setOpcode(op);
    for (u32 i = 0; i < gpu.insts->get(op).getNumOperands(); i++)
      inst.addOperand(MCOperand::createImm(21));
    const vector<string> full = words(inst);
    vector<string> marked = full;
    for (u32 i = 0; i < inst.getNumOperands(); i++) {
      inst.getOperand(i).setImm(0);
      const vector<string> without = words(inst);
      inst.getOperand(i).setImm(21);
      if (without == full)
        continue;
      const size_t at = std::mismatch(full.begin(), full.end(), without.begin(), without.end()).first - full.begin();
      auto [name, value] = StringRef(full[at]).split(':');
      const bool always = without.size() == full.size();
      require(name.consume_front(" ") && (value == "21" || value == "0x15" || (value.empty() && !always)),
              "the word" + full[at] + " of " + gpu.insts->getName(op).str());
      string field = value.empty() ? "Flag" : string(always ? "" : "Optional") + (value == "21" ? "Decimal" : "Hex");
      marked[at] = field + "==" + to_string(i) + "=" + name.str();
    }
    return marked;
  }

  /// What LLVM's printers of registers add for some opcodes: an encoding suffix and the implied VCC.
  string suffix(u32 op) const {
    const u64 flags = gpu.insts->get(op).TSFlags;
    const bool vop1 = flags >> 7 & 1, vop2 = flags >> 8 & 1, vop3 = flags >> 10 & 1;
    const bool sdwa = flags >> 14 & 1, dpp = flags >> 15 & 1;
    if (vop3)
      return dpp ? "_e64_dpp " : AMDGPU::getVOP3IsSingle(op) ? " " : "_e64 ";
    const bool paired = (vop1 && !AMDGPU::getVOP1IsSingle(op)) || (vop2 && !AMDGPU::getVOP2IsSingle(op));
    return dpp ? "_dpp " : sdwa ? "_sdwa " : paired ? "_e32 " : " ";
  }

  bool leads_with_vcc(u32 op, StringRef printer, u32 index) const {
    const MCInstrDesc &desc = gpu.insts->get(op);
    const bool compare = desc.TSFlags >> 9 & 1, dpp = desc.TSFlags >> 15 & 1;
    auto is_vcc = [&](MCPhysReg reg) { return StringRef(gpu.regs->getName(reg)).starts_with("VCC"); };
    if (!compare || AMDGPU::isVOPCAsmOnly(op) || none_of(desc.implicit_defs(), is_vcc))
      return false;
    if (printer == "Operand")
      return index == 0 || (index == 1 && dpp && named_operand(op, "src0_modifiers") >= 0);
    return printer.starts_with("OperandAnd") && index == 0 && dpp;
  }

public:
  Interner<string> fields, names;

  explicit Templates(const Gpu &gpu) : gpu(gpu) {
    const TargetMachine &machine = *gpu.machine;
    printer.reset(machine.getTarget().createMCInstPrinter(machine.getTargetTriple(), 0, *machine.getMCAsmInfo(),
                                                          *gpu.insts, *gpu.regs));
  }

  /// ASCII, and for each field 128 plus its number, its operand's index and its name's number.
  string of(u32 op) {
    static const Regex carry_out("^V_(ADD|SUB|SUBREV)_CO_CI_U32_(e32|sdwa|dpp|dpp8)_gfx1[0-2]$");
    static const Regex select("^V_CNDMASK_B32_((e32|sdwa|dpp|dpp8)_gfx1[0-2]|e32_vi|e32_gfx6_gfx7)$");
    const StringRef name = gpu.insts->getName(op);
    const bool typed_buffer = gpu.insts->get(op).TSFlags >> 18 & 1;
    auto mark = [&](StringRef field, u32 index, StringRef word = "") {
      return string{char(128 + fields(field.str())), char(index), char(names(word.str()))};
    };
    string text;
    for (const string &word : marked_words(op)) {
      SmallVector<StringRef> parts;
      StringRef(word).split(parts, '=');
      if (parts.size() < 3) {
        text += word;
        continue;
      }
      const StringRef field = parts[0], printer = parts[1];
      // These printers ignore their operand's index, so LLVM passes them whatever the register holds.
      const int index = field.starts_with("OpSel") || field.starts_with("Neg") ? 0 : stoi(parts[2].str());
      if (printer == "VOPDst" && index == 0)
        text += suffix(op);
      if (printer == "VINTRPDst")
        text += mark("InterpSuffix", 0) + " ";
      if (leads_with_vcc(op, printer, index))
        text += mark("Vcc", 0) + ", ";
      if (field != "BufferFormat")
        text += mark(field, index, parts.size() > 3 ? parts[3] : "");
      const bool is_src1 = index + field.ends_with("Source") == named_operand(op, "src1");
      if (carry_out.match(name) ? is_src1 || printer == "VOPDst" : is_src1 && select.match(name))
        text += ", " + mark("Vcc", 0);
      if (typed_buffer && index == named_operand(op, "soffset"))
        text += mark("BufferFormat", named_operand(op, "format"));
    }
    return text;
  }
};

/// The names that llvm-mc gives to the registers of PAL metadata.
inline void dump_pal_registers(Job &job) {
  FILE *pipe = popen("{ printf '.amdgpu_pal_metadata\\n---\\namdpal.pipelines:\\n  - .registers:\\n';"
                     "  seq -f '      %g: 0' 65535; printf '...\\n.end_amdgpu_pal_metadata\\n'; } |"
                     "llvm-mc-22 -triple=amdgcn-amd-amdpal -mcpu=gfx1010",
                     "r");
  std::map<u16, string> found;
  char line[200], name[200];
  for (u32 number; fgets(line, sizeof line, pipe);)
    if (sscanf(line, " '0x%x (%[^)]", &number, name) == 2)
      found[number] = name;
  require(pclose(pipe) == 0 && !found.empty(), "llvm-mc-22 names no PAL register");
  vector<u16> numbers;
  vector<string> names;
  for (const auto &entry : found) {
    numbers.push_back(entry.first);
    names.push_back(entry.second);
  }
  job.blob.column("pal_register", numbers);
  job.blob.names("pal_register", names);
}

inline void dump_assembly(Job &job) {
  using namespace AMDGPU;
  const Gpu gpu("gfx1200");
  Blob &out = job.blob;
  const u32 count = gpu.insts->getNumOpcodes();
  Templates templates(gpu);
  templates.names("");
  vector<u8> stems(count);
  out.lists<char>("asm.template", count, [&](u32 op, auto &list) {
    const string text = gpu.insts->get(op).isPseudo() ? "" : templates.of(op), name = gpu.insts->getName(op).lower();
    stems[op] = std::mismatch(text.begin(), text.end(), name.begin(), name.end()).first - text.begin();
    list.assign(text.begin() + stems[op], text.end());
  });
  out.column("asm.stem", stems);
  out.names("asm.word", templates.names.values);
  Rust rust(job.rust + "field.rs", "The ways in which assembly shows an operand.");
  rust << "#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum Field {\n";
  for (const string &field : templates.fields.values)
    rust << "    " << field << ",\n";
  rust << "}\n\npub(crate) const ALL: &[Field] = &[\n";
  for (const string &field : templates.fields.values)
    rust << "    Field::" << field << ",\n";
  rust << "];\n";

  const Regex numbered("^(SGPR|VGPR|AGPR|TTMP)[0-9]");
  out.lists<char>("asm.special_reg", gpu.regs->getNumRegs(), [&](u32 reg, auto &list) {
    if (reg == 0 || numbered.match(gpu.regs->getName(reg)))
      return;
    const StringRef name = AMDGPUInstPrinter::getRegisterName(getMCReg(reg, *gpu.subtarget));
    list.assign(name.begin(), name.end());
  });
  auto symbols = [&](const string &table, u32 per_cpu, auto name) {
    out.lists<char>("symbol." + table, job.cpus.size() * per_cpu, [&](u32 row, auto &list) {
      const StringRef text = name(row % per_cpu, *job.cpus[row / per_cpu]->subtarget);
      list.assign(text.begin(), text.end());
    });
  };
  symbols("hardware_reg", 64, Hwreg::getHwreg);
  symbols("message", 256, SendMsg::getMsgName);
  symbols("system_operation", 8, [](u32 id, auto &cpu) { return SendMsg::getMsgOpName(15, id, cpu); });
  symbols("stream_operation", 8, [](u32 id, auto &cpu) { return SendMsg::getMsgOpName(2, id, cpu); });
  symbols("data_format", 16, [](u32 id, auto &) { return MTBUFFormat::getDfmtName(id); });
  symbols("number_format", 8, MTBUFFormat::getNfmtName);
  symbols("unified_format", 128, MTBUFFormat::getUnifiedFormatName);
  dump_pal_registers(job);
}
