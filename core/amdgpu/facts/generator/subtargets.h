// Features, scheduling models and the words that MIR uses for flags.
#pragma once

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/TargetParser/TargetParser.h"
#include "instructions.h"

inline void dump_features(Job &job) {
  const TargetSubtargetInfo &info = *job.any->subtarget;
  Blob &out = job.blob;
  ArrayRef<SubtargetFeatureKV> features = info.getAllProcessorFeatures();
  auto rows_of = [&](const FeatureBitset &bits) {
    vector<u16> rows;
    for (size_t row = 0; row < features.size(); row++)
      if (bits.test(features[row].Value))
        rows.push_back(row);
    return rows;
  };
  vector<string> names;
  Rust rust(job.rust + "feature.rs", "The subtarget features.");
  rust << "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n#[repr(u16)]\npub enum Feature {\n";
  for (const SubtargetFeatureKV &feature : features) {
    names.push_back(feature.Key);
    rust << "    /// `" << feature.Key << "`\n    " << camel_case(feature.Key) << ",\n";
  }
  rust << "}\n\nimpl Feature {\n    pub const COUNT: usize = " << features.size() << ";\n}\n";
  out.names("feature.name", names);
  out.lists<u16>("feature.implies", features.size(),
                 [&](u32 row, auto &list) { list = rows_of(features[row].Implies.getAsBitset()); });
  out.lists<u16>("cpu.features", job.cpus.size(), [&](u32 cpu, auto &list) {
    list = rows_of(info.getAllProcessorDescriptions()[cpu].Implies.getAsBitset());
  });
}

inline void dump_cpus(Job &job) {
  Blob &out = job.blob;
  vector<string> names;
  for (const Gpu *gpu : job.cpus)
    names.push_back(gpu->name);
  Rust rust(job.rust + "cpu.rs", "The names that `-mcpu` takes.");
  rust << "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\npub enum Cpu {\n";
  for (const string &name : names)
    rust << "    " << camel_case(name) << ",\n";
  rust << "}\n\nimpl Cpu {\n    pub const ALL: [Cpu; " << names.size() << "] = [\n";
  for (const string &name : names)
    rust << "        Cpu::" << camel_case(name) << ",\n";
  rust << "    ];\n}\n";
  out.names("cpu.name", names);
  out.column<u8>("cpu.canonical", names.size(), [&](u32 cpu) {
    const auto found = find(names, AMDGPU::getArchNameAMDGCN(AMDGPU::parseArchAMDGCN(names[cpu])));
    return found == names.end() ? cpu : u32(found - names.begin());
  });
  out.lists<u8>("cpu.version", names.size(), [&](u32 cpu, auto &list) {
    const AMDGPU::IsaVersion version = AMDGPU::getIsaVersion(names[cpu]);
    list = {u8(version.Major), u8(version.Minor), u8(version.Stepping)};
  });
  out.lists<u8>("cpu.hw_modes", names.size(), [&](u32 cpu, auto &list) {
    list = {u8(Gpu(names[cpu], "+wavefrontsize64").hw_mode()), u8(Gpu(names[cpu], "+wavefrontsize32").hw_mode())};
  });
}

/// The classes that a COPY resolves to: of up to 32 vector bytes, of more, and any other.
inline vector<u16> copy_variants(const Gpu &gpu) {
  TargetSchedModel model;
  model.init(gpu.subtarget);
  MachineFunction &function = *gpu.machine_function;
  MachineBasicBlock *block = function.CreateMachineBasicBlock();
  function.push_back(block);
  const MCInstrDesc &copy = gpu.insts->get(TargetOpcode::COPY);
  vector<u16> classes;
  for (const char *name : {"VGPR_32", "VReg_512", "SReg_32"}) {
    Register reg = function.getRegInfo().createVirtualRegister(gpu.reg_class(name));
    MachineInstr *inst = BuildMI(block, DebugLoc(), copy, reg).addReg(reg);
    classes.push_back(gpu.subtarget->resolveSchedClass(copy.getSchedClass(), inst, &model));
  }
  return classes;
}

/// The classes that a matrix instruction resolves to: with inputs of 8 bits in VGPRs, and with 4 bits in AGPRs.
inline vector<u16> matrix_variants(const Gpu &gpu, u32 sched_class) {
  TargetSchedModel model;
  model.init(gpu.subtarget);
  u32 op = 0;
  while (op < gpu.insts->getNumOpcodes() && gpu.insts->get(op).getSchedClass() != sched_class)
    op++;
  if (op == gpu.insts->getNumOpcodes())
    return {};
  MachineBasicBlock *block = gpu.machine_function->CreateMachineBasicBlock();
  gpu.machine_function->push_back(block);
  const MCInstrDesc &desc = gpu.insts->get(op);
  vector<u16> classes;
  for (auto [bank, format] : {std::pair{"VGPR_32", 0}, {"AGPR_32", 4}}) {
    MachineInstrBuilder inst = BuildMI(block, DebugLoc(), desc);
    for (const MCOperandInfo &operand : desc.operands())
      if (operand.RegClass < 0)
        inst.addImm(format);
      else if (&operand - desc.operands().data() < desc.getNumDefs())
        inst.addDef(gpu.reg_class(bank)->getRegister(0));
      else
        inst.addUse(gpu.reg_class(bank)->getRegister(0));
    classes.push_back(gpu.subtarget->resolveSchedClass(sched_class, inst, &model));
  }
  return classes;
}

inline void dump_sched_models(Job &job) {
  Blob &out = job.blob;
  vector<vector<u16>> models, resources, writes, uses, reads, variants;
  vector<u16> micro_ops;
  const u16 num_classes = job.any->subtarget->getSchedModel().NumSchedClasses;
  Interner<const MCSchedModel *> distinct;
  vector<u8> model_of;
  for (const Gpu *gpu : job.cpus) {
    const TargetSubtargetInfo &info = *gpu->subtarget;
    const MCSchedModel &model = info.getSchedModel();
    model_of.push_back(distinct(&model));
    if (model_of.back() < models.size())
      continue;
    models.push_back({num_classes, u16(model.IssueWidth), u16(model.MicroOpBufferSize),
                      u16(model.LoadLatency), u16(model.HighLatency), u16(model.MispredictPenalty),
                      model.hasInstrSchedModel()});
    auto &kinds = resources.emplace_back();
    for (u32 kind = 0; kind < model.getNumProcResourceKinds(); kind++) {
      const MCProcResourceDesc &resource = *model.getProcResource(kind);
      kinds.insert(kinds.end(), {u16(resource.NumUnits), u16(resource.BufferSize)});
    }
    for (u32 id = 0; id < num_classes; id++) {
      MCSchedClassDesc desc{};
      desc.NumMicroOps = MCSchedClassDesc::InvalidNumMicroOps;
      if (model.hasInstrSchedModel())
        desc = *model.getSchedClassDesc(id);
      micro_ops.push_back(!desc.isValid() ? 0 : desc.isVariant() ? 1 : desc.NumMicroOps + 1);
      auto &written = writes.emplace_back(), &used = uses.emplace_back(), &read = reads.emplace_back();
      variants.emplace_back();
      if (desc.isVariant()) {
        const bool is_copy = id == gpu->insts->get(TargetOpcode::COPY).getSchedClass();
        variants.back() = is_copy ? copy_variants(*gpu) : matrix_variants(*gpu, id);
      }
      if (!desc.isValid() || desc.isVariant())
        continue;
      for (u32 def = 0; def < desc.NumWriteLatencyEntries; def++) {
        const MCWriteLatencyEntry &write = *info.getWriteLatencyEntry(&desc, def);
        written.insert(written.end(), {u16(write.Cycles), write.WriteResourceID});
      }
      for (auto *use = info.getWriteProcResBegin(&desc); use != info.getWriteProcResEnd(&desc); use++)
        used.insert(used.end(), {use->ProcResourceIdx, use->AcquireAtCycle, use->ReleaseAtCycle});
      for (const MCReadAdvanceEntry &advance : info.getReadAdvanceEntries(desc))
        read.insert(read.end(), {u16(advance.UseIdx), u16(advance.WriteResourceID), u16(advance.Cycles)});
    }
  }
  out.lists("sched.models", models);
  out.column("cpu.sched_model", model_of);
  out.lists("sched.resources", resources);
  out.column("sched.micro_ops", micro_ops);
  out.lists("sched.writes", writes);
  out.lists("sched.uses", uses);
  out.lists("sched.reads", reads);
  out.lists("sched.variants", variants);
}

inline void dump_flag_names(Job &job) {
  const TargetInstrInfo &info = *job.any->insts;
  auto dump = [&](const string &name, auto pairs) {
    vector<string> names;
    vector<u32> values;
    for (auto [value, word] : pairs) {
      values.push_back(value);
      names.push_back(word);
    }
    job.blob.names(name, names);
    job.blob.column(name, values);
  };
  dump("direct_flag", info.getSerializableDirectMachineOperandTargetFlags());
  dump("bitmask_flag", info.getSerializableBitmaskMachineOperandTargetFlags());
  dump("memory_flag", info.getSerializableMachineMemOperandTargetFlags());
  dump("target_index", info.getSerializableTargetIndices());
}
