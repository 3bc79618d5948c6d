// Features, scheduling models, intrinsics and the words that MIR uses for flags.
#pragma once

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/IR/Intrinsics.h"
#include "target.h"

namespace llvm::AMDGPU {
bool isIntrinsicSourceOfDivergence(u32), isIntrinsicAlwaysUniform(u32);
}

inline void dump_features(Job &job) {
  const TargetSubtargetInfo &info = *job.cpus[0]->subtarget;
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
  out.lists<u16>("cpu.features", CPUS.size(), [&](u32 cpu, auto &list) {
    for (const SubtargetSubTypeKV &known : info.getAllProcessorDescriptions())
      if (known.Key == CPUS[cpu])
        list = rows_of(known.Implies.getAsBitset());
  });
  names.clear();
  for (const SubtargetSubTypeKV &known : info.getAllProcessorDescriptions())
    names.push_back(known.Key);
  out.names("known_cpu", names);
  out.lists<u8>("cpu.hw_modes", CPUS.size(), [&](u32 cpu, auto &list) {
    list = {u8(Gpu(CPUS[cpu], "+wavefrontsize64").hw_mode()), u8(job.cpus[cpu]->hw_mode())};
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

inline void dump_sched_models(Job &job) {
  Blob &out = job.blob;
  Interner<string> resource_names;
  vector<vector<u16>> models, resources, writes, uses, reads, variants;
  vector<u16> micro_ops, flags;
  for (const Gpu *gpu : job.cpus) {
    const TargetSubtargetInfo &info = *gpu->subtarget;
    const MCSchedModel &model = info.getSchedModel();
    models.push_back({u16(model.NumSchedClasses), u16(model.IssueWidth), u16(model.MicroOpBufferSize),
                      u16(model.LoadLatency), u16(model.HighLatency), u16(model.MispredictPenalty)});
    auto &kinds = resources.emplace_back();
    for (u32 kind = 0; kind < model.getNumProcResourceKinds(); kind++) {
      const MCProcResourceDesc &resource = *model.getProcResource(kind);
      kinds.insert(kinds.end(), {u16(resource_names(resource.Name)), u16(resource.NumUnits), u16(resource.BufferSize)});
    }
    for (u32 id = 0; id < model.NumSchedClasses; id++) {
      const MCSchedClassDesc &desc = *model.getSchedClassDesc(id);
      micro_ops.push_back(!desc.isValid() ? 0 : desc.isVariant() ? 1 : desc.NumMicroOps + 1);
      flags.push_back(desc.BeginGroup | desc.EndGroup << 1);
      auto &written = writes.emplace_back(), &used = uses.emplace_back(), &read = reads.emplace_back();
      variants.emplace_back();
      if (desc.isVariant()) {
        require(id == gpu->insts->get(TargetOpcode::COPY).getSchedClass(), "a variant class other than COPY's");
        variants.back() = copy_variants(*gpu);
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
  out.names("sched.resource_name", resource_names.values);
  out.lists("sched.resources", resources);
  out.column("sched.micro_ops", micro_ops);
  out.column("sched.flags", trimmed(flags));
  out.lists("sched.writes", writes);
  out.lists("sched.uses", uses);
  out.lists("sched.reads", reads);
  out.lists("sched.variants", variants);
}

inline void dump_intrinsics(Job &job) {
  LLVMContext &context = job.cpus[0]->context;
  vector<string> names;
  vector<u8> flags, uniformity;
  vector<u32> segments;
  Rust rust(job.rust + "intrinsic.rs", "The target's intrinsics, without those for images.");
  rust << "use mir::Intrinsic;\n\n";
  for (u32 id = 1; id < Intrinsic::num_intrinsics; id++) {
    StringRef name = Intrinsic::getBaseName(id);
    const bool own = name.starts_with("llvm.amdgcn.");
    if (Intrinsic::isTargetIntrinsic(id) && !own && !name.starts_with("llvm.r600."))
      continue;
    if (!names.empty() && name < names.back())
      segments.push_back(names.size());
    if (own && !name.starts_with("llvm.amdgcn.image.")) {
      string constant = name.drop_front(strlen("llvm.amdgcn.")).upper();
      std::replace(constant.begin(), constant.end(), '.', '_');
      rust.constant(constant, "Intrinsic", names.size());
    }
    names.push_back(name.str());
    AttributeSet attributes = Intrinsic::getFnAttributes(context, id);
    flags.push_back(Intrinsic::isOverloaded(id) | attributes.hasAttribute(Attribute::Convergent) << 1 |
                    !attributes.getMemoryEffects().doesNotAccessMemory() << 2 |
                    attributes.hasAttribute(Attribute::NoCallback) << 3);
    uniformity.push_back(AMDGPU::isIntrinsicSourceOfDivergence(id) | AMDGPU::isIntrinsicAlwaysUniform(id) << 1);
  }
  job.blob.names("intrinsic.name", names, {segments});
  job.blob.column("intrinsic.flags", flags);
  job.blob.column("intrinsic.uniformity", uniformity);
}

inline void dump_flag_names(Job &job) {
  const TargetInstrInfo &info = *job.cpus[0]->insts;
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
