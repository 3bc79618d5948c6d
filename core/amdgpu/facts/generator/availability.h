// Which CPUs have each instruction.
//
// An encoding serves a whole generation, so it does not tell. The assembler does: each of its forms of an instruction
// names the features that it needs. `run` copies those tables out of its object file, and exports the one function.
#pragma once

#include "instructions.h"
#include "llvm/Support/MemoryBuffer.h"

FeatureBitset assembler_predicates(const FeatureBitset &features) asm("assembler_predicates");

struct AssemblerForm {
  u16 mnemonic, opcode, conversion, needs, operand_classes[26];
};

template <class T> ArrayRef<T> read_table(const string &path) {
  auto file = MemoryBuffer::getFile(path);
  require(file && (*file)->getBufferSize() % sizeof(T) == 0, "the rows of " + path);
  const MemoryBuffer *kept = file->release();
  return {reinterpret_cast<const T *>(kept->getBufferStart()), kept->getBufferSize() / sizeof(T)};
}

/// The predicates that hold on `gpu`, for each wave size and each form of 16-bit operands that it can be given.
inline vector<FeatureBitset> predicates_of(const Gpu &gpu) {
  const MCSubtargetInfo &own = *gpu.subtarget;
  vector<string> waves{""}, halves{""};
  if (own.checkFeatures("+gfx10-insts,-gfx1250-insts"))
    waves = {"+wavefrontsize32", "+wavefrontsize64"};
  if (own.checkFeatures("+true16"))
    halves = {",+real-true16", ",-real-true16"};
  vector<FeatureBitset> sets;
  for (const string &wave : waves)
    for (const string &half : halves)
      sets.push_back(assembler_predicates(Gpu(gpu.name, wave + half).subtarget->getFeatureBits()));
  return sets;
}

inline void dump_availability(Job &job, const string &folder) {
  const TargetInstrInfo &info = *job.any->insts;
  const ArrayRef<FeatureBitset> needs = read_table<FeatureBitset>(folder + "/FeatureBitsets");
  vector<vector<u16>> needs_of(info.getNumOpcodes());
  for (u32 table = 0; table < 6; table++)
    for (const AssemblerForm &form : read_table<AssemblerForm>(folder + "/MatchTable" + to_string(table))) {
      require(form.opcode < needs_of.size() && form.needs < needs.size(), "the assembler's forms");
      needs_of[form.opcode].push_back(form.needs);
    }

  vector<vector<u8>> cpus_of(info.getNumOpcodes());
  vector<bool> is_known(info.getNumOpcodes(), true);
  for (u32 cpu = 0; cpu < job.cpus.size(); cpu++) {
    const Gpu &gpu = *job.cpus[cpu];
    const vector<FeatureBitset> sets = predicates_of(gpu);
    auto is_met = [&](u16 row) {
      return any_of(sets, [&](const FeatureBitset &set) { return (set & needs[row]) == needs[row]; });
    };
    for (u32 op = 0; op < info.getNumOpcodes(); op++) {
      const int real = reinterpret_cast<const SIInstrInfo *>(gpu.insts)->pseudoToMCOpcode(op);
      if (real >= 0 && needs_of[real].empty())
        is_known[op] = false;
      else if (real >= 0 && any_of(needs_of[real], is_met))
        cpus_of[op].push_back(cpu);
    }
  }
  for (u32 op = 0; op < info.getNumOpcodes(); op++)
    if (!is_known[op])
      cpus_of[op].clear();

  string with_mfma;
  for (u8 cpu : cpus_of[job.any->opcode("V_MFMA_F32_4X4X1F32_e64")])
    with_mfma += job.cpus[cpu]->name + " ";
  require(with_mfma == "gfx9-4-generic gfx908 gfx90a gfx942 gfx950 ", "the assembler's predicates: " + with_mfma);
  job.blob.lists("op.cpus", cpus_of);
}
