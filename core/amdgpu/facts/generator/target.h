// Opens LLVM's AMDGPU target for one CPU.
#pragma once

#include "blob.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

/// The facts come from a dummy function's subtarget, since the assembler's lacks some features.
struct Gpu {
  string name;
  LLVMContext context;
  Module module{"facts", context};
  std::unique_ptr<TargetMachine> machine;
  std::unique_ptr<MachineModuleInfo> module_info;
  Function *function;
  MachineFunction *machine_function;
  const TargetSubtargetInfo *subtarget;
  const TargetInstrInfo *insts;
  const TargetRegisterInfo *regs;

  explicit Gpu(const string &cpu, const string &features = "") : name(cpu) {
    Triple triple("amdgcn-amd-amdhsa");
    string error;
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    require(target, error);
    machine.reset(target->createTargetMachine(triple, cpu, features, {}, std::nullopt));
    module.setDataLayout(machine->createDataLayout());
    auto *type = FunctionType::get(Type::getVoidTy(context), false);
    function = Function::Create(type, Function::ExternalLinkage, "f", module);
    module_info = std::make_unique<MachineModuleInfo>(machine.get());
    machine_function = &module_info->getOrCreateMachineFunction(*function);
    subtarget = &machine_function->getSubtarget();
    insts = subtarget->getInstrInfo();
    regs = subtarget->getRegisterInfo();
  }

  u32 hw_mode() const { return subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo); }

  u32 opcode(StringRef name) const {
    for (u32 op = 0; op < insts->getNumOpcodes(); op++)
      if (insts->getName(op) == name)
        return op;
    require(false, "no opcode " + name.str());
    return 0;
  }

  const TargetRegisterClass *reg_class(StringRef name) const {
    for (const TargetRegisterClass *found : regs->regclasses())
      if (regs->getRegClassName(found) == name)
        return found;
    require(false, "no class " + name.str());
    return nullptr;
  }
};

struct Job {
  /// For the tables that are the same on every CPU.
  Gpu *any;
  /// One for each name that `-mcpu` takes, in the order of the Rust enum.
  vector<Gpu *> cpus;
  /// One for each hardware mode that those CPUs reach.
  std::map<u32, Gpu *> modes;
  /// Where generated Rust goes.
  string rust;
  Blob blob;
};

// What the libraries define and the installed headers do not declare.
namespace llvm {
struct SIInstrInfo {
  int pseudoToMCOpcode(int) const;
};
namespace AMDGPU {
enum class OpName : u8 {};
int16_t getNamedOperandIdx(u16, OpName);
} // namespace AMDGPU
} // namespace llvm
