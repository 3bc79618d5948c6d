// Opcodes, descriptors, operand names and the tables that relate opcodes to one another.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "target.h"

namespace llvm::AMDGPU {
int getVOPe32(u16), getVOPe64(u16), getSDWAOp(u16), getBasicFromSDWAOp(u16), getDPPOp32(u16), getDPPOp64(u16);
int getCommuteRev(u16), getCommuteOrig(u16), getSOPKOp(u16), getGlobalSaddrOp(u16), getGlobalVaddrOp(u16);
int getFlatScratchInstSTfromSS(u16), getFlatScratchInstSVfromSVS(u16), getFlatScratchInstSSfromSV(u16);
int getFlatScratchInstSVfromSS(u16), getMFMAEarlyClobberOp(u16), getMFMASrcCVDstAGPROp(u16);
int getVCMPXNoSDstOp(u16), getVCMPXOpFromVCMP(u16), getAddr64Inst(u16), getIfAddr64Inst(u16);
u32 mapWMMA2AddrTo3AddrOpcode(u32), mapWMMA3AddrTo2AddrOpcode(u32);
int getMUBUFBaseOpcode(u32), getMUBUFOpcode(u32, u32), getMUBUFElements(u32);
int getMTBUFBaseOpcode(u32), getMTBUFOpcode(u32, u32), getMTBUFElements(u32);
bool getMUBUFHasVAddr(u32), getMUBUFHasSrsrc(u32), getMUBUFHasSoffset(u32), getMUBUFIsBufferInv(u32), getMUBUFTfe(u32);
bool getMTBUFHasVAddr(u32), getMTBUFHasSrsrc(u32), getMTBUFHasSoffset(u32), getSMEMIsBuffer(u32);
bool getMAIIsDGEMM(u32), getMAIIsGFX940XDL(u32), getWMMAIsXDL(u32), isTrue16Inst(u32), isDPMACCInstruction(u32);
bool getVOP1IsSingle(u32), getVOP2IsSingle(u32), getVOP3IsSingle(u32), isVOPC64DPP(u32), isVOPCAsmOnly(u32);
bool isVOPD(u32), isMAC(u32), isPermlane16(u32), isGenericAtomic(u32), isCvt_F32_Fp8_Bf8_e64(u32);
bool isPackedFP32Inst(u32), isDPALU_DPP32BitOpc(u32), isAsyncStore(u32), isTensorStore(u32);
int getFPDstSelType(u32);
struct Halves {
  u32 whole, high, low;
};
const Halves *getT16D16Helper(u32);
struct Pairing {
  bool x, y;
};
Pairing getCanBeVOPD(u32, u32, bool);
u32 getVOPDOpcode(u32, bool), getVOPDEncodingFamily(const MCSubtargetInfo &);
int getVOPDFull(u32, u32, u32, bool);
struct Image {
  u16 opcode, base;
  u8 encoding, data_dwords, address_dwords, address_operands;
};
const Image *getMIMGInfo(u32);
struct ImageBase {
  u32 id;
  u8 store, atomic, atomic_x2, sampler, gather4, extra_args, gradients, g16, coordinates, lod, d16, msaa, bvh, a16,
      no_return, point_sample;
};
const ImageBase *getMIMGBaseOpcodeInfo(u32);
int getMIMGOpcode(u32, u32, u32, u32);
struct ImageDim {
  u32 id;
  u8 coordinates, gradients, msaa, array, encoding;
  const char *suffix;
};
const ImageDim *getMIMGDimInfoByEncoding(u8);
struct BufferFormat {
  u32 format, bits, components, number_format, data_format;
};
const BufferFormat *getGcnBufferFormatInfo(u8, const MCSubtargetInfo &);
} // namespace llvm::AMDGPU

/// The libraries hold no names for these, and their numbers move between releases. `pin_numbering` checks them.
inline const char OPERAND_NAMES[] =
    "vdst src0 vdata vaddr srsrc soffset offset cpol vdata_in swz saddr addr data0 gds addr_in data1 waitvdst "
    "waitvsrc attr attrchan offset0 offset1 vdst_in tgt src1 src2 src3 vm compr en src0_modifiers clamp omod op_sel "
    "round dst callee mask fpdiff exec numvgprs fbexec fbcallee src idx val data orig_exec sdst simm16 sdata sbase "
    "sdst_in imm format vaddr0 vaddr1 vaddr2 vaddr3 r128 old dpp_ctrl row_mask bank_mask bound_ctrl src1_modifiers "
    "dst_sel dst_unused src0_sel src1_sel src2_modifiers bitop3 byte_sel scale_sel op_sel_hi neg_lo neg_hi waitexp "
    "high cbsz blgp abid scale_src0 scale_src1 src0_out fi vdst1 srcTiedDef index_key_16bit matrix_a_reuse "
    "matrix_b_reuse index_key_8bit index_key_32bit matrix_a_fmt matrix_b_fmt matrix_a_scale matrix_b_scale "
    "matrix_a_scale_fmt matrix_b_scale_fmt rsrc dmask dim a16 tfe unorm lwe da vaddr4 vaddr5 vaddr6 vaddr7 vaddr8 "
    "vaddr9 vaddr10 vaddr11 ray_origin_out ray_dir_out ssamp d16 samp dpp8 vdstX vdstY src0X_modifiers src0X "
    "vsrc1X_modifiers vsrc1X src0Y_modifiers src0Y vsrc1Y_modifiers vsrc1Y vsrc2Y src2Y vsrc2Y_modifiers vsrc2X src2X "
    "immX vsrc2X_modifiers ";

inline const SmallVector<StringRef> operand_names = [] {
  SmallVector<StringRef> names;
  SplitString(OPERAND_NAMES, names);
  return names;
}();

inline int named_operand(u32 op, StringRef name) {
  return AMDGPU::getNamedOperandIdx(op, AMDGPU::OpName(find(operand_names, name) - operand_names.begin()));
}

inline void pin_numbering(const Gpu &gpu) {
  auto pin = [&](StringRef op, StringRef name, int index) {
    require(named_operand(gpu.opcode(op), name) == index, (name + " of " + op).str());
  };
  pin("V_ADD_F32_e64", "src0", 2);
  pin("V_ADD_F32_e64", "omod", 6);
  pin("V_ADD_F32_sdwa", "src1_sel", 10);
  pin("S_LOAD_DWORD_IMM", "sbase", 1);
  pin("V_MFMA_F32_4X4X1F32_e64", "abid", 5);
  pin("IMAGE_SAMPLE_V1_V1_gfx12", "samp", 3);
  pin("V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx12", "src0Y", 3);
  auto flag = [&](StringRef op, int bit) {
    require(gpu.insts->get(gpu.opcode(op)).TSFlags >> bit & 1, ("a flag of " + op).str());
  };
  flag("V_ADD_F32_e64", 10);
  flag("DS_READ_B32", 25);
  flag("GLOBAL_LOAD_DWORD", 51);
  flag("DS_GWS_INIT", 62);
  require(gpu.insts->get(gpu.opcode("V_FMAMK_F32")).operands()[2].OperandType == 38, "operand types");
  require(AMDGPU::getMIMGInfo(gpu.opcode("IMAGE_LOAD_V1_V1_gfx12"))->encoding == 4, "image encodings");
}

/// The bits of `Traits` in src/flags.rs, in order.
inline u32 traits_of(u32 op) {
  using namespace AMDGPU;
  const bool bits[] = {getMUBUFHasVAddr(op) || getMTBUFHasVAddr(op),
                       getMUBUFHasSrsrc(op) || getMTBUFHasSrsrc(op),
                       getMUBUFHasSoffset(op) || getMTBUFHasSoffset(op),
                       getMUBUFIsBufferInv(op),
                       getMUBUFTfe(op),
                       getSMEMIsBuffer(op),
                       getMAIIsDGEMM(op),
                       getMAIIsGFX940XDL(op),
                       getWMMAIsXDL(op),
                       isTrue16Inst(op),
                       isDPMACCInstruction(op),
                       getVOP1IsSingle(op) && getVOP2IsSingle(op) && getVOP3IsSingle(op),
                       isVOPC64DPP(op),
                       isVOPCAsmOnly(op),
                       isVOPD(op),
                       isAsyncStore(op),
                       isTensorStore(op),
                       isMAC(op),
                       isPermlane16(op),
                       isGenericAtomic(op),
                       isCvt_F32_Fp8_Bf8_e64(op),
                       isPackedFP32Inst(op),
                       isDPALU_DPP32BitOpc(op),
                       getFPDstSelType(op) == 1,
                       getFPDstSelType(op) == 2};
  u32 traits = 0;
  for (size_t bit = 0; bit < std::size(bits); bit++)
    traits |= u32(bits[bit]) << bit;
  return traits;
}

inline void write_opcode_constants(Job &job, const string &generic_path) {
  const TargetInstrInfo &info = *job.any->insts;
  const u32 num_generic = TargetOpcode::GENERIC_OP_END + 1;
  Rust generic(generic_path, "The target-independent opcodes.");
  generic << "use crate::Opcode;\n\n";
  for (u32 op = 0; op < num_generic; op++)
    generic.constant(info.getName(op).str(), "Opcode", op);
  generic << "\n/// The opcodes below this are target-independent.\npub const COUNT: u16 = " << num_generic << ";\n\n"
          << "/// Name, flags, defs and operands, for toy targets.\n"
          << "pub(super) static OUTLINES: &[(&str, u64, u8, u8)] = &[\n";
  for (u32 op = 0; op < num_generic; op++)
    generic << "    (\"" << info.getName(op).str() << "\", 0x" << utohexstr(info.get(op).Flags, true) << ", "
            << info.get(op).getNumDefs() << ", " << info.get(op).getNumOperands() << "),\n";
  generic << "];\n";

  Rust rust(job.rust + "op.rs", "The opcodes that code may name: all but those of one encoding.");
  rust << "use mir::Opcode;\npub use mir::op::*;\n\n";
  Regex one_encoding("^IMAGE_|_(gfx[0-9a]+|vi|si|ci)(_|$)");
  Regex wanted("^V_(LSHLREV_B|LSHRREV_B|ASHRREV_I)64_(e[0-9]+_)?gfx1[012]$");
  for (u32 op = num_generic; op < info.getNumOpcodes(); op++)
    if (info.get(op).isPseudo() || !one_encoding.match(info.getName(op)) || wanted.match(info.getName(op)))
      rust.constant(info.getName(op).str(), "Opcode", op);
}

inline void dump_descriptors(Job &job) {
  const Gpu &gpu = *job.any;
  const TargetInstrInfo &info = *gpu.insts;
  Blob &out = job.blob;
  pin_numbering(gpu);
  Rust rust(job.rust + "name.rs", "The names of operands.");
  rust << "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\npub enum Name {\n";
  for (StringRef name : operand_names)
    rust << "    " << camel_case(name.str()) << ",\n";
  rust << "}\n\nimpl Name {\n    pub const ALL: &[Name] = &[\n";
  for (StringRef name : operand_names)
    rust << "        Name::" << camel_case(name.str()) << ",\n";
  rust << "    ];\n}\n";
  out.names("operand_name", vector<string>(operand_names.begin(), operand_names.end()));

  using Operand = std::tuple<vector<u16>, u8, u8, u8>;
  using Shape = std::tuple<u64, u64, u16, u8, u8, vector<u16>, vector<u16>, vector<u16>, vector<u8>, u32, u8>;
  Interner<Operand> operands;
  Interner<Shape> shapes;
  vector<string> names;
  vector<u16> shape_of;
  vector<u32> segments;
  for (u32 op = 0; op < info.getNumOpcodes(); op++) {
    const MCInstrDesc &desc = info.get(op);
    names.push_back(info.getName(op).str());
    if (op > TargetOpcode::GENERIC_OP_END && (segments.empty() || names[op] < names[op - 1]))
      segments.push_back(op);
    vector<u16> rows;
    for (u32 i = 0; i < desc.getNumOperands(); i++) {
      const MCOperandInfo &operand = desc.operands()[i];
      vector<u16> classes;
      if (operand.isLookupRegClassByHwMode())
        for (u32 mode = 0; mode <= job.modes.rbegin()->first; mode++)
          classes.push_back(info.MCInstrInfo::getOpRegClassID(operand, mode) + 1);
      else if (operand.RegClass >= 0)
        classes.push_back(operand.RegClass + 1);
      u8 flags = (desc.getOperandConstraint(i, MCOI::EARLY_CLOBBER) >= 0) | operand.isPredicate() << 1 |
                 operand.isOptionalDef() << 2;
      rows.push_back(operands({classes, operand.OperandType, flags, desc.getOperandConstraint(i, MCOI::TIED_TO) + 1}));
    }
    vector<u8> places;
    for (size_t name = 0; name < operand_names.size(); name++)
      places.push_back(AMDGPU::getNamedOperandIdx(op, AMDGPU::OpName(name)) + 1);
    shape_of.push_back(shapes({desc.Flags, desc.TSFlags, desc.SchedClass, desc.NumDefs, desc.Size,
                               desc.implicit_defs().vec(), desc.implicit_uses().vec(), rows, trimmed(places),
                               traits_of(op),
                               AMDGPU::getMUBUFElements(op) + AMDGPU::getMTBUFElements(op)}));
  }
  out.names("op.name", names, {segments});
  out.column("op.shape", shape_of);
#define FIELD(table, index) table.values.size(), [&](u32 row) { return std::get<index>(table.values[row]); }
#define LIST(table, index) table.values.size(), [&](u32 row, auto &list) { list = std::get<index>(table.values[row]); }
  out.column<u64>("shape.flags", FIELD(shapes, 0));
  out.column<u64>("shape.target_flags", FIELD(shapes, 1));
  out.column<u16>("shape.sched_class", FIELD(shapes, 2));
  out.column<u8>("shape.num_defs", FIELD(shapes, 3));
  out.column<u8>("shape.size", FIELD(shapes, 4));
  out.lists<u16>("shape.implicit_defs", LIST(shapes, 5));
  out.lists<u16>("shape.implicit_uses", LIST(shapes, 6));
  out.lists<u16>("shape.operands", LIST(shapes, 7));
  out.lists<u8>("shape.named", LIST(shapes, 8));
  out.column<u32>("shape.traits", FIELD(shapes, 9));
  out.column<u8>("shape.elements", FIELD(shapes, 10));
  out.lists<u16>("operand.classes", LIST(operands, 0));
  out.column<u8>("operand.kind", FIELD(operands, 1));
  out.column<u8>("operand.flags", FIELD(operands, 2));
  out.column<u8>("operand.tie", FIELD(operands, 3));
#undef FIELD
#undef LIST
}

/// The first opcode that maps to something, then for it and each later one the distance to its image, or 0 for none.
template <class F> vector<u16> opcode_map(const Job &job, F image) {
  const u16 itself = 0xc000;
  vector<u16> rows;
  for (u32 op = 0; op < job.any->insts->getNumOpcodes(); op++) {
    u16 to = image(op), distance = to - op;
    require(to == 0xffff || distance != itself, "a distance between opcodes");
    if (rows.empty() && to != 0xffff)
      rows.push_back(op);
    if (!rows.empty())
      rows.push_back(to == 0xffff ? 0 : distance ? distance : itself);
  }
  return trimmed(rows);
}

inline void dump_mappings(Job &job) {
  using namespace AMDGPU;
  Blob &out = job.blob;
  auto map = [&](const string &name, auto image) { out.column("map." + name, opcode_map(job, image)); };
  map("e32", getVOPe32);
  map("e64", getVOPe64);
  map("sdwa", getSDWAOp);
  map("without_sdwa", getBasicFromSDWAOp);
  map("dpp32", getDPPOp32);
  map("dpp64", getDPPOp64);
  map("reversed", getCommuteRev);
  map("unreversed", getCommuteOrig);
  map("sopk", getSOPKOp);
  map("global_saddr", getGlobalSaddrOp);
  map("global_vaddr", getGlobalVaddrOp);
  map("scratch_st_from_ss", getFlatScratchInstSTfromSS);
  map("scratch_sv_from_svs", getFlatScratchInstSVfromSVS);
  map("scratch_ss_from_sv", getFlatScratchInstSSfromSV);
  map("scratch_sv_from_ss", getFlatScratchInstSVfromSS);
  map("addr64", getAddr64Inst);
  map("if_addr64", getIfAddr64Inst);
  map("mfma_early_clobber", getMFMAEarlyClobberOp);
  map("mfma_agpr", getMFMASrcCVDstAGPROp);
  map("cmpx_without_sdst", getVCMPXNoSDstOp);
  map("cmpx", getVCMPXOpFromVCMP);
  map("wmma_three_address", mapWMMA2AddrTo3AddrOpcode);
  map("wmma_two_address", mapWMMA3AddrTo2AddrOpcode);
  map("d16_high", [](u32 op) { return getT16D16Helper(op) ? getT16D16Helper(op)->high : -1; });
  map("d16_low", [](u32 op) { return getT16D16Helper(op) ? getT16D16Helper(op)->low : -1; });
  map("buffer_base", [](u32 op) { return std::max(getMUBUFBaseOpcode(op), getMTBUFBaseOpcode(op)); });
  out.lists<u16>("map.buffer_with_elements", 5, [&](u32 elements, auto &list) {
    list = opcode_map(job, [&](u32 op) { return std::max(getMUBUFOpcode(op, elements), getMTBUFOpcode(op, elements)); });
  });
  out.lists<u16>("map.encoded", job.cpus.size(), [&](u32 cpu, auto &list) {
    const Gpu &gpu = *job.cpus[cpu];
    // Most opcodes are their own encoding, so here the two meanings are swapped: itself stands for none.
    list = opcode_map(job, [&](u32 op) {
      int real = reinterpret_cast<const SIInstrInfo *>(gpu.insts)->pseudoToMCOpcode(op);
      return real == int(op) ? -1 : real < 0 ? int(op) : real;
    });
  });

  // Each CPU has a row for VOPD and one for VOPD3.
  vector<vector<u16>> halves(2 * job.cpus.size()), pairs(halves.size());
  vector<vector<u8>> roles(halves.size());
  for (u32 row = 0; row < halves.size(); row++) {
    const MCSubtargetInfo &cpu = *job.cpus[row / 2]->subtarget;
    const bool is_long = row % 2;
    if (!cpu.checkFeatures(is_long ? "+gfx1250-insts" : "+vopd"))
      continue;
    const u32 family = getVOPDEncodingFamily(cpu);
    for (u32 op = 0; op < job.any->insts->getNumOpcodes(); op++)
      if (getVOPDOpcode(op, is_long) != ~0u) {
        const Pairing pairing = getCanBeVOPD(op, family, is_long);
        halves[row].push_back(op);
        roles[row].push_back(pairing.x | pairing.y << 1);
      }
    for (u16 x : halves[row])
      for (u16 y : halves[row])
        pairs[row].push_back(
            std::max(0, getVOPDFull(getVOPDOpcode(x, is_long), getVOPDOpcode(y, is_long), family, is_long)));
  }
  out.lists("dual.halves", halves);
  out.lists("dual.roles", roles);
  out.lists("dual.pairs", pairs);

  out.lists<u8>("buffer_formats", job.cpus.size(), [&](u32 cpu, auto &list) {
    for (u32 format = 0; format < 128; format++)
      if (const BufferFormat *found = getGcnBufferFormatInfo(format, *job.cpus[cpu]->subtarget))
        list.insert(list.end(), {u8(format), u8(found->bits), u8(found->components), u8(found->number_format)});
  });
}

inline void dump_images(Job &job) {
  using namespace AMDGPU;
  Blob &out = job.blob;
  vector<const Image *> images;
  u32 first = 0, num_bases = 0;
  for (u32 op = 0; op < job.any->insts->getNumOpcodes(); op++) {
    const Image *image = getMIMGInfo(op);
    if (!image)
      continue;
    first = images.empty() ? op : first;
    images.resize(op - first);
    images.push_back(image);
    num_bases = std::max(num_bases, image->base + 1u);
  }
  out.column("image.first", vector<u16>{u16(first)});
  const u32 count = images.size();
  out.column<u16>("image.base", count, [&](u32 i) { return images[i] ? images[i]->base + 1 : 0; });
  out.column<u16>("image.form", count, [&](u32 i) {
    const Image *image = images[i];
    require(!image || (image->encoding < 8 && image->data_dwords < 16 && image->address_dwords < 32 &&
                       image->address_operands < 16),
            "an image's form");
    return image ? image->encoding | image->data_dwords << 3 | image->address_dwords << 7 | image->address_operands << 12
                 : 0;
  });
  out.column<u16>("image_base.flags", num_bases, [&](u32 id) {
    const ImageBase &base = *getMIMGBaseOpcodeInfo(id);
    u16 flags = 0, bit = 0;
    for (u8 set : {base.store, base.atomic, base.atomic_x2, base.sampler, base.gather4, base.gradients, base.g16,
                   base.coordinates, base.lod, base.d16, base.msaa, base.bvh, base.a16, base.no_return, base.point_sample})
      flags |= set << bit++;
    return flags;
  });
  out.column<u8>("image_base.extra_args", num_bases, [&](u32 id) { return getMIMGBaseOpcodeInfo(id)->extra_args; });
  vector<string> suffixes;
  out.lists<u8>("image_dim", 8, [&](u32 encoding, auto &list) {
    const ImageDim &dim = *getMIMGDimInfoByEncoding(encoding);
    list = {dim.coordinates, dim.gradients, dim.msaa, dim.array};
    suffixes.push_back(dim.suffix);
  });
  out.names("image_dim.name", suffixes);
}
