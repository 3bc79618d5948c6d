// Registers, units, sub-register indices, classes, banks and masks.
#pragma once

#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/Support/Regex.h"
#include "target.h"

inline vector<string> lowered(vector<string> names) {
  for (string &name : names)
    name = StringRef(name).lower();
  return names;
}

template <class T> void append_sets(const int *sets, vector<T> &list) {
  for (; *sets != -1; sets++)
    list.push_back(*sets);
}

inline void dump_regs(Job &job) {
  const TargetRegisterInfo &info = *job.any->regs;
  Blob &out = job.blob;
  const u32 count = info.getNumRegs();
  vector<string> names{"NOREG"};
  for (u32 reg = 1; reg < count; reg++)
    names.push_back(info.getName(reg));
  out.names("reg.name", lowered(names), {{}, true});
  out.column<u8>("reg.flags", count, [&](u32 reg) {
    return reg ? info.isConstantPhysReg(reg) | info.isArtificial(reg) << 1 | info.isInAllocatableClass(reg) << 2 : 0;
  });
  ArrayRef<u8> costs = info.getRegisterCosts(*job.any->machine_function);
  out.column("reg.cost", trimmed(costs.vec()));
  out.column<u16>("reg.encoding", count, [&](u32 reg) { return info.getEncodingValue(reg); });

  vector<u16> first_units(count), base(count), minimal(count);
  vector<vector<u16>> units(count), subs(count), indices(count), supers(count);
  vector<vector<u64>> lanes(count);
  for (u32 reg = 1; reg < count; reg++) {
    for (MCRegUnitMaskIterator unit(reg, &info); unit.isValid(); ++unit) {
      units[reg].push_back(u32((*unit).first));
      lanes[reg].push_back((*unit).second.getAsInteger());
    }
    first_units[reg] = units[reg][0];
    units[reg] = steps(first_units[reg], units[reg]);
    for (MCSubRegIndexIterator sub(reg, &info); sub.isValid(); ++sub) {
      subs[reg].push_back(sub.getSubReg());
      indices[reg].push_back(sub.getSubRegIndex());
    }
    for (MCPhysReg super : info.superregs(reg))
      supers[reg].push_back(super);
    subs[reg] = steps(reg, subs[reg]);
    supers[reg] = steps(reg, supers[reg]);
    auto plus_one = [](const TargetRegisterClass *found) { return found ? found->getID() + 1 : 0; };
    base[reg] = plus_one(info.getPhysRegBaseClass(reg));
    minimal[reg] = plus_one(info.getMinimalPhysRegClassLLT(reg, LLT()));
  }
  out.column("reg.first_unit", first_units);
  out.lists("reg.units", units);
  out.lists("reg.unit_lanes", lanes);
  out.lists("reg.subs", subs);
  out.lists("reg.sub_indices", indices);
  out.lists("reg.supers", supers);
  out.column("reg.base_class", base);
  out.column("reg.minimal_class", minimal);

  const u32 num_units = info.getNumRegUnits();
  out.lists<u16>("unit.roots", num_units, [&](u32 unit, auto &list) {
    for (MCRegUnitRootIterator root(MCRegUnit(unit), &info); root.isValid(); ++root)
      list.push_back(*root);
    list = steps(unit, list);
  });
  out.column<u8>("unit.weight", num_units, [&](u32 unit) { return info.getRegUnitWeight(MCRegUnit(unit)); });
  out.lists<u8>("unit.pressure_sets", num_units,
                [&](u32 unit, auto &list) { append_sets(info.getRegUnitPressureSets(MCRegUnit(unit)), list); });

  out.lists<u32>("dwarf", job.modes.rbegin()->first + 1, [&](u32 mode, auto &runs) {
    for (u32 reg = 1; job.modes.count(mode) && reg < count; reg++) {
      int64_t number = job.modes[mode]->regs->getDwarfRegNum(reg, true);
      size_t last = runs.size() - 3;
      if (number >= 0 && !runs.empty() && runs[last] + runs[last + 2] == reg && runs[last + 1] + runs[last + 2] == number)
        runs[last + 2]++;
      else if (number >= 0)
        runs.insert(runs.end(), {reg, u32(number), 1});
    }
  });

  Rust rust(job.rust + "reg.rs", "The physical registers that code may name.");
  rust << "use mir::Reg;\n\n";
  Regex numbered("^(SGPR|VGPR|AGPR|TTMP)[0-9]");
  Regex wanted("^([SA]GPR[0-9]+|TTMP[0-9]+|VGPR(1?[0-9]?[0-9]|2[0-4][0-9]|25[0-6]|1023)|[SVA]GPR0_(LO|HI)16|"
               "SGPR[0-9]+(_SGPR[0-9]+|(_SGPR[0-9]+){3})|VGPR0_VGPR1|TTMP[0-9]+_TTMP[0-9]+)$");
  for (u32 reg = 1; reg < count; reg++)
    if (!numbered.match(names[reg]) || wanted.match(names[reg]))
      rust.constant(names[reg], "Reg", reg, "::phys");
}

inline void dump_sub_reg_indices(Job &job) {
  const TargetRegisterInfo &info = *job.any->regs;
  Blob &out = job.blob;
  const u32 count = info.getNumSubRegIndices();
  vector<string> names{""};
  Rust rust(job.rust + "sub.rs", "The sub-register indices.");
  rust << "use mir::SubReg;\n\n";
  for (u32 index = 1; index < count; index++) {
    names.push_back(info.getSubRegIndexName(index));
    if (info.getSubRegIdxSize(index) <= 256)
      rust.constant(names.back(), "SubReg", index);
  }
  out.names("index.name", names, {{}, true});
  out.column<u64>("index.lanes", count, [&](u32 index) { return info.getSubRegIndexLaneMask(index).getAsInteger(); });
  out.column<u16>("index.bits", count, [&](u32 index) { return index ? info.getSubRegIdxSize(index) : 0; });
  out.column<u16>("index.offset", count, [&](u32 index) { return index ? info.getSubRegIdxOffset(index) : 0; });
  out.lists<u16>("index.compose", count, [&](u32 outer, auto &list) {
    for (u32 inner = 0; outer && inner < count; inner++)
      list.push_back(inner ? info.composeSubRegIndices(outer, inner) : 0);
    list = trimmed(list);
  });
  vector<vector<u64>> masks(count);
  vector<vector<u8>> rotations(count);
  for (u32 index = 1; index < count; index++) {
    std::map<u8, u64> moves;
    for (u32 lane = 0; lane < 64; lane++) {
      u64 moved = info.composeSubRegIndexLaneMask(index, LaneBitmask::getLane(lane)).getAsInteger();
      for (; moved; moved &= moved - 1)
        moves[(countr_zero(moved) - lane) % 64] |= u64(1) << lane;
    }
    for (auto [rotation, mask] : moves) {
      masks[index].push_back(mask);
      rotations[index].push_back(rotation);
    }
  }
  out.lists("index.lane_masks", masks);
  out.lists("index.lane_rotations", rotations);
  out.column("covering_lanes", vector<u64>{info.getCoveringLanes().getAsInteger()});
}

inline void dump_classes(Job &job) {
  const TargetRegisterInfo &info = *job.any->regs;
  Blob &out = job.blob;
  const u32 count = info.getNumRegClasses(), num_indices = info.getNumSubRegIndices();
  auto at = [&](u32 id) { return info.getRegClass(id); };
  auto plus_one = [](const TargetRegisterClass *found) { return found ? found->getID() + 1 : 0; };
  vector<string> names;
  vector<vector<u32>> of_reg(info.getNumRegs());
  vector<vector<vector<u32>>> holders(count, vector<vector<u32>>(num_indices));
  vector<vector<u16>> super_indices(count);
  Rust rust(job.rust + "class.rs", "The register classes that the target defines by name.");
  rust << "use mir::RegClass;\n\n";
  for (u32 id = 0; id < count; id++) {
    names.push_back(info.getRegClassName(at(id)));
    if (names.back().find("_with_") == string::npos && names.back().find("_and_") == string::npos)
      rust.constant(names.back(), "RegClass", id);
    require(!at(id)->OrderFunc, names.back() + " has its own allocation order");
    for (auto [mode, gpu] : job.modes)
      require(gpu->regs->getRegSizeInBits(*at(id)) == info.getRegSizeInBits(*at(id)), "a size depends on the mode");
    for (MCPhysReg reg : *at(id))
      set_bit(of_reg[reg], id);
    for (SuperRegClassIterator place(at(id), &info); place.isValid(); ++place) {
      super_indices[id].push_back(place.getSubReg());
      for (BitMaskClassIterator outer(place.getMask(), info); outer.isValid(); ++outer)
        set_bit(holders[outer.getID()][place.getSubReg()], id);
    }
    super_indices[id] = steps(0, super_indices[id]);
  }
  out.names("class.name", lowered(names));
  out.names("class.llvm_name", names);
  out.column<u8>("class.flags", count, [&](u32 id) {
    return at(id)->isAllocatable() | at(id)->GlobalPriority << 1 | at(id)->HasDisjunctSubRegs << 2 |
           at(id)->CoveredBySubRegs << 3;
  });
  out.column<u8>("class.target_flags", count, [&](u32 id) { return at(id)->TSFlags; });
  out.column<u8>("class.priority", count, [&](u32 id) { return at(id)->AllocationPriority; });
  out.column<u8>("class.copy_cost", count, [&](u32 id) { return at(id)->getCopyCost(); });
  out.column<u16>("class.bits", count, [&](u32 id) { return info.getRegSizeInBits(*at(id)).getFixedValue(); });
  out.column<u16>("class.spill_size", count, [&](u32 id) { return info.getSpillSize(*at(id)); });
  out.column<u16>("class.spill_align", count,
                  [&](u32 id) { return info.getSpillSize(*at(id)) ? info.getSpillAlign(*at(id)).value() : 1; });
  out.column<u64>("class.lanes", count, [&](u32 id) { return at(id)->getLaneMask().getAsInteger(); });
  auto first = [&](u32 id) { return at(id)->getNumRegs() ? *at(id)->begin() : 0; };
  out.column<u16>("class.first_reg", count, first);
  out.lists<u16>("class.regs", count, [&](u32 id, auto &list) { list = steps(first(id), at(id)->getRegisters().vec()); });
  out.lists("reg.classes", of_reg);
  out.lists<u32>("class.subs", count, [&](u32 id, auto &set) {
    set = trimmed(vector<u32>(at(id)->getSubClassMask(), at(id)->getSubClassMask() + (count + 31) / 32));
  });
  auto by_index = [&](const string &name, auto entry) {
    out.lists<u16>(name, count, [&](u32 id, auto &list) {
      for (u32 index = 0; index < num_indices; index++)
        list.push_back(index ? entry(id, index) : 0);
      list = trimmed(list);
    });
  };
  by_index("class.with_sub_reg", [&](u32 id, u32 index) {
    const TargetRegisterClass *inner = info.getSubClassWithSubReg(at(id), index);
    return inner ? inner->getID() - id + 1 : 0;
  });
  by_index("class.of_sub_reg", [&](u32 id, u32 index) { return plus_one(info.getSubRegisterClass(at(id), index)); });
  Interner<vector<u32>> sets;
  sets({});
  by_index("class.part_holders", [&](u32 id, u32 index) { return sets(holders[id][index]); });
  out.lists("class_set", sets.values);
  out.lists("class.super_indices", super_indices);
  out.column<u16>("class.weight", count, [&](u32 id) { return info.getRegClassWeight(at(id)).RegWeight; });
  out.column<u16>("class.weight_limit", count, [&](u32 id) { return info.getRegClassWeight(at(id)).WeightLimit; });
  out.lists<u8>("class.pressure_sets", count,
                [&](u32 id, auto &list) { append_sets(info.getRegClassPressureSets(at(id)), list); });
  vector<string> pressure_sets;
  for (u32 set = 0; set < info.getNumRegPressureSets(); set++)
    pressure_sets.push_back(info.getRegPressureSetName(set));
  out.names("pressure.name", pressure_sets);
}

inline void dump_banks_and_masks(Job &job) {
  const Gpu &gpu = *job.any;
  const TargetRegisterInfo &info = *gpu.regs;
  Blob &out = job.blob;
  const RegisterBankInfo &banks = *gpu.subtarget->getRegBankInfo();
  vector<string> names;
  Rust bank_rust(job.rust + "bank.rs", "The register banks.");
  bank_rust << "use mir::RegBank;\n\n";
  out.lists<u32>("bank.classes", banks.getNumRegBanks(), [&](u32 id, auto &set) {
    names.push_back(banks.getRegBank(id).getName());
    bank_rust.constant(names.back(), "RegBank", id);
    for (const TargetRegisterClass *covered : info.regclasses())
      if (banks.getRegBank(id).covers(*covered))
        set_bit(set, covered->getID());
  });
  out.names("bank.name", lowered(names));
  out.names("bank.llvm_name", names);

  ArrayRef<const u32 *> masks = info.getRegMasks();
  names.assign(info.getRegMaskNames().begin(), info.getRegMaskNames().end());
  out.names("mask.name", lowered(names));
  out.lists<u32>("mask.words", masks.size(),
                 [&](u32 id, auto &set) { set.assign(masks[id], masks[id] + (info.getNumRegs() + 31) / 32); });
  vector<vector<u16>> saved(masks.size());
  for (Gpu *cpu : job.cpus)
    for (CallingConv::ID convention : {CallingConv::AMDGPU_CS_ChainPreserve, CallingConv::AMDGPU_Gfx, CallingConv::C}) {
      cpu->function->setCallingConv(convention);
      const u32 *mask = cpu->regs->getCallPreservedMask(*cpu->machine_function, convention);
      // A chain call preserves all VGPRs, whatever its callee saves.
      size_t id = convention == CallingConv::AMDGPU_CS_ChainPreserve
                      ? find(names, "CSR_AMDGPU_CS_ChainPreserve") - names.begin()
                      : find(masks, mask) - masks.begin();
      vector<u16> list;
      for (const MCPhysReg *reg = cpu->regs->getCalleeSavedRegs(cpu->machine_function); *reg; reg++)
        list.push_back(*reg);
      saved.at(id) = steps(0, list);
    }
  out.lists("mask.saved", saved);
  Rust mask_rust(job.rust + "mask.rs", "The register masks, as arguments of `Facts::reg_mask`.");
  for (size_t id = 0; id < names.size(); id++)
    mask_rust << "pub const " << names[id] << ": usize = " << id << ";\n";
}
