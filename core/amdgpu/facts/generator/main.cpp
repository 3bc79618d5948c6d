// Dumps the AMDGPU target's tables from LLVM's libraries. The arguments are the workspace's core/ folder, and the
// folder with the assembler's tables.

#include "assembly.h"
#include "availability.h"
#include "dwarf.h"
#include "instructions.h"
#include "intrinsics.h"
#include "registers.h"
#include "subtargets.h"

extern "C" void LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(), LLVMInitializeAMDGPUTargetMC();

int main(int count, char **arguments) {
  require(count == 3, "usage: generator CORE TABLES");
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  const string core = arguments[1];
  Job job;
  job.rust = core + "/amdgpu/facts/src/generated/";
  job.any = new Gpu("gfx942");
  for (const SubtargetSubTypeKV &known : job.any->subtarget->getAllProcessorDescriptions())
    job.cpus.push_back(new Gpu(known.Key));
  for (const char *cpu : {"gfx942", "gfx1010", "gfx1250"})
    for (Gpu *gpu : {new Gpu(cpu), new Gpu(cpu, "+wavefrontsize64")})
      job.modes.emplace(gpu->hw_mode(), gpu);
  write_opcode_constants(job, core + "/mir/src/facts/op.rs");
  write_dwarf_names(core + "/ir/src/debug/dwarf.rs");
  dump_descriptors(job);
  dump_mappings(job);
  dump_availability(job, arguments[2]);
  dump_images(job);
  dump_regs(job);
  dump_sub_reg_indices(job);
  dump_classes(job);
  dump_banks_and_masks(job);
  dump_features(job);
  dump_cpus(job);
  dump_sched_models(job);
  dump_intrinsics(job, core + "/ir/src/intrinsics/ids.rs");
  dump_flag_names(job);
  dump_assembly(job);
  job.blob.save(job.rust + "facts.bin");
}
