// Dumps what instruction selection takes as legal. The argument is the workspace's core/ folder.
//
// All answers of one subtarget form a row of cells, laid out as core/ir-analysis/src/legality/mod.rs reads them. Most
// cells are the same everywhere. For the others we learn, from every CPU and from random choices of features, which
// features decide them, and write rules: "with these features and without those, these cells hold that".
#include "target.h"

#include "llvm/CodeGen/SelectionDAGNodes.h"
#include "llvm/CodeGen/TargetLowering.h"

#include <random>
#include <set>

extern "C" void LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(), LLVMInitializeAMDGPUTargetMC();

static vector<MVT> types;
static vector<u32> operations;
/// A subtarget's inputs are its features, and then whether it is at least of each generation.
static ArrayRef<SubtargetFeatureKV> features;
static const char *const GENERATIONS[] = {"southern-islands", "sea-islands", "volcanic-islands", "gfx9", "gfx10",
                                          "gfx11",            "gfx12"};

/// The features that change a cell on some CPU. Rules name no others, which would only happen to come with these.
static std::set<string> deciding;

struct Sample {
  vector<bool> inputs;
  /// The cells that differ from those of the first sample.
  std::map<u32, u16> changes;
};

static u16 row_of(MVT type) {
  auto found = find(types, type);
  return found == types.end() ? 0 : found - types.begin();
}

static vector<u16> cells_of(const TargetLowering &target) {
  vector<u16> cells;
  for (MVT type : types) {
    const TargetRegisterClass *home = target.RegClassForVT[type.SimpleTy];
    cells.insert(cells.end(), {u16(home ? home->getID() + 1 : 0), u16(target.ValueTypeActions.getTypeAction(type)),
                               row_of(target.TransformToType[type.SimpleTy]), row_of(target.getRegisterType(type)),
                               u16(target.NumRegistersForVT[type.SimpleTy])});
  }
  for (u32 op : operations)
    cells.push_back(target.hasTargetDAGCombine(ISD::NodeType(op)));
  for (u32 op : operations)
    for (MVT type : types) {
      u16 action = target.getOperationAction(op, type);
      if (action == TargetLowering::Promote)
        if (auto wider = target.PromoteToType.find({op, type.SimpleTy}); wider != target.PromoteToType.end())
          action |= row_of(wider->second) << 3;
      cells.push_back(action);
    }
  auto pairs = [&](auto action) {
    for (MVT value : types)
      for (MVT memory : types)
        cells.push_back(action(value.SimpleTy, memory.SimpleTy));
  };
  pairs([&](u32 value, u32 memory) { return target.LoadExtActions[value][memory] >> 4; });
  pairs([&](u32 value, u32 memory) { return target.TruncStoreActions[value][memory]; });
  return cells;
}

static vector<u16> common;

/// A bit for each generation whose feature is on.
static u32 marks_of(const MCSubtargetInfo &info) {
  u32 marks = 0;
  for (u32 generation = 0; generation < std::size(GENERATIONS); generation++)
    marks |= info.hasFeature(lower_bound(features, StringRef(GENERATIONS[generation]))->Value) << generation;
  return marks;
}

static const Target *amdgcn() {
  string error;
  return TargetRegistry::lookupTarget(Triple("amdgcn--"), error);
}

static std::unique_ptr<MCSubtargetInfo> features_of(const string &cpu, const string &wishes) {
  return std::unique_ptr<MCSubtargetInfo>(amdgcn()->createMCSubtargetInfo(Triple("amdgcn--"), cpu, wishes));
}

/// mirscope refuses features that make another generation of a CPU.
static bool keeps_generation(const string &cpu, const string &wish) {
  return marks_of(*features_of(cpu, "")) == marks_of(*features_of(cpu, wish));
}

static Sample sample(const string &cpu, const string &wishes, bool is_hsa = true) {
  Triple triple(is_hsa ? "amdgcn-amd-amdhsa" : "amdgcn--");
  std::unique_ptr<TargetMachine> machine(amdgcn()->createTargetMachine(triple, cpu, wishes, {}, std::nullopt));
  LLVMContext context;
  Module module("facts", context);
  auto *function =
      Function::Create(FunctionType::get(Type::getVoidTy(context), false), Function::ExternalLinkage, "f", module);
  const TargetSubtargetInfo &info = *machine->getSubtargetImpl(*function);

  Sample result;
  for (const SubtargetFeatureKV &feature : features)
    result.inputs.push_back(info.hasFeature(feature.Value));
  const int generation = marks_of(info) ? Log2_32(marks_of(info)) : is_hsa;
  for (int least = 0; least < int(std::size(GENERATIONS)); least++)
    result.inputs.push_back(generation >= least);
  const vector<u16> cells = cells_of(*info.getTargetLowering());
  if (common.empty())
    common = cells;
  for (u32 cell = 0; cell < cells.size(); cell++)
    if (cells[cell] != common[cell])
      result.changes[cell] = cells[cell];
  return result;
}

/// Twice an input's number, plus one if it must be on.
using Conditions = vector<u32>;
using Rules = std::map<Conditions, std::map<u32, u16>>;

/// Splits `members` by inputs until each part agrees on `values`, and reports the parts.
static void explain(const vector<Sample> &samples, const vector<u16> &values, const vector<u32> &members,
                    Conditions path, vector<std::pair<Conditions, u16>> &parts) {
  if (all_of(members, [&](u32 member) { return values[member] == values[members[0]]; })) {
    llvm::sort(path);
    parts.push_back({path, values[members[0]]});
    return;
  }
  double best = -1;
  u32 chosen = 0;
  for (u32 input = 0; input < samples[0].inputs.size(); input++) {
    if (input < features.size() && !deciding.count(features[input].Key))
      continue;
    std::map<u16, double> counts[2];
    double sizes[2] = {}, purity = 0;
    for (u32 member : members) {
      counts[samples[member].inputs[input]][values[member]]++;
      sizes[samples[member].inputs[input]]++;
    }
    for (int side : {0, 1})
      for (auto [value, count] : counts[side])
        purity += count * count / sizes[side];
    if (sizes[0] && sizes[1] && purity >= best) {
      best = purity;
      chosen = input;
    }
  }
  require(best >= 0, "legality depends on something besides features");
  for (bool side : {false, true}) {
    vector<u32> part;
    copy_if(members, back_inserter(part), [&](u32 member) { return samples[member].inputs[chosen] == side; });
    path.push_back(chosen * 2 + side);
    explain(samples, values, part, path, parts);
    path.pop_back();
  }
}

static Rules learn(const vector<Sample> &samples) {
  std::map<u32, vector<u16>> varying;
  for (u32 index = 0; index < samples.size(); index++)
    for (auto [cell, value] : samples[index].changes)
      varying.try_emplace(cell, samples.size(), common[cell]).first->second[index] = value;
  vector<u32> everyone(samples.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  std::map<vector<u16>, vector<std::pair<Conditions, u16>>> explained;
  Rules rules;
  for (auto &[cell, values] : varying) {
    auto &parts = explained[values];
    if (parts.empty())
      explain(samples, values, everyone, {}, parts);
    for (auto &[conditions, value] : parts)
      if (value != common[cell])
        rules[conditions][cell] = value;
  }
  return rules;
}

static bool predicts(const Rules &rules, const Sample &sample) {
  std::map<u32, u16> changes;
  for (auto &[conditions, cells] : rules)
    if (all_of(conditions, [&](u32 condition) { return sample.inputs[condition / 2] == condition % 2; }))
      changes.insert(cells.begin(), cells.end());
  return changes == sample.changes;
}

/// LLVM refuses, or warns of, some choices of the others.
static bool is_tried(StringRef name) {
  return !name.starts_with("wavefrontsize") && !name.starts_with("xnack") && !name.starts_with("sramecc");
}

static void find_deciding_features(const string &cpu, const string &wishes) {
  const Sample plain = sample(cpu, wishes);
  for (u32 row = 0; row < features.size(); row++) {
    const string name = features[row].Key, wish = (plain.inputs[row] ? "-" : "+") + name;
    if (is_tried(name) && keeps_generation(cpu, wish) && sample(cpu, wishes + wish).changes != plain.changes)
      deciding.insert(name);
  }
}

static void list_types() {
  types.push_back(MVT::Other);
  for (MVT type : MVT::all_valuetypes())
    if ((type.isInteger() || type.isFloatingPoint()) && !type.isScalableVector() && !type.isRISCVVectorTuple())
      types.push_back(type);
  types.insert(types.end(), {MVT::Glue, MVT::Untyped});
}

static void write_operations(const string &path) {
  // The names of these depend on a node's contents.
  std::map<u32, string> names = {{ISD::INTRINSIC_WO_CHAIN, "intrinsic_wo_chain"},
                                 {ISD::INTRINSIC_W_CHAIN, "intrinsic_w_chain"},
                                 {ISD::INTRINSIC_VOID, "intrinsic_void"},
                                 {ISD::CONDCODE, "condcode"}};
  for (u32 op = ISD::EntryToken; op < ISD::BUILTIN_OP_END; op++) {
    if (!names.count(op))
      names[op] = (new SDNode(op, 0, DebugLoc(), SDVTList{nullptr, 0}))->getOperationName();
    if (!ISD::isVPOpcode(op) && names[op][0] != '<')
      operations.push_back(op);
  }
  Rust rust(path, "The operations of the selection DAG that every target has.");
  rust << "use super::NodeOp;\n\n#[allow(non_upper_case_globals)]\nimpl NodeOp {\n";
  u32 number = 0;
  for (u32 op : operations) {
    string name = names[op];
    if (none_of(name, islower))
      name = StringRef(name).lower();
    rust << "    pub const " << camel_case(name) << ": NodeOp = NodeOp(" << number++ << ");\n";
  }
  rust << "}\n\n/// As dumps of the DAG spell them.\npub(super) const NAMES: [&str; " << operations.size() << "] = [\n";
  for (u32 op : operations)
    rust << "    \"" << names[op] << "\",\n";
  rust << "];\n";
}

/// Numbers of seven bits a byte: the types, and then each rule's conditions and its runs of equal cells.
static void write_rules(Rules rules, const string &folder) {
  std::ofstream out(folder + "rules.bin", std::ios::binary);
  Interner<u32> inputs;
  auto put = [&](u32 number) {
    for (; number >= 128; number >>= 7)
      out.put(number | 128);
    out.put(number);
  };
  const vector<MVT> kinds = {MVT::Other, MVT::Glue, MVT::Untyped, MVT::f16,  MVT::bf16,
                             MVT::f32,   MVT::f64,  MVT::f80,     MVT::f128, MVT::ppcf128};
  put(types.size());
  for (MVT type : types) {
    put(type.isInteger() ? kinds.size() + type.getScalarSizeInBits() : find(kinds, type.getScalarType()) - kinds.begin());
    put(type.isVector() ? type.getVectorNumElements() : 0);
  }
  for (u32 cell = 0; cell < common.size(); cell++)
    if (common[cell])
      rules[{}].try_emplace(cell, common[cell]);
  for (auto &[conditions, cells] : rules) {
    put(conditions.size());
    for (u32 condition : conditions)
      put(inputs(condition / 2) * 2 + condition % 2);
    u32 end = 0;
    for (auto at = cells.begin(); at != cells.end();) {
      const auto [start, value] = *at;
      u32 length = 0;
      for (; at != cells.end() && at->first == start + length && at->second == value; ++at)
        length++;
      put(length);
      put(start - end);
      put(value);
      end = start + length;
    }
    put(0);
  }
  Rust rust(folder + "inputs.rs", "What the rules of legality ask of a subtarget.");
  rust << "use super::{Feature, Generation, Input};\n\npub(super) const INPUTS: &[Input] = &[\n";
  for (u32 input : inputs.values)
    if (input < features.size())
      rust << "    Input::Has(Feature::" << camel_case(features[input].Key) << "),\n";
    else
      rust << "    Input::Since(Generation::Gfx" << input - features.size() + 6 << "),\n";
  rust << "];\n";
}

int main(int count, char **arguments) {
  require(count == 2, "usage: legality CORE");
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  const string core = arguments[1];
  list_types();
  write_operations(core + "/ir-analysis/src/legality/node_op.rs");
  const TargetSubtargetInfo &any = *(new Gpu("gfx942"))->subtarget;
  features = any.getAllProcessorFeatures();
  const auto cpus = any.getAllProcessorDescriptions();

  vector<Sample> samples{sample("gfx942", "")};
  for (const SubtargetSubTypeKV &cpu : cpus) {
    samples.push_back(sample(cpu.Key, "", false));
    samples.push_back(sample(cpu.Key, "+wavefrontsize64"));
  }
  for (const char *cpu : {"gfx600", "gfx803", "gfx950", "gfx1100", "gfx1250"})
    find_deciding_features(cpu, "");
  // Some count only together with another.
  string everything;
  for (const string &name : deciding)
    everything += "+" + name + ",";
  find_deciding_features("gfx600", everything);
  find_deciding_features("gfx900", "+real-true16,");
  std::mt19937 random;
  // Learn again until the rules foretell a whole round of subtargets that they have not seen.
  for (int round = 0;; round++) {
    require(round < 20, "the rules of legality do not settle");
    const Rules rules = learn(samples);
    int misses = 0;
    for (int tries = 0; tries < 1000; tries++) {
      string wishes;
      const u32 rarity = 2 + random() % 12;
      const string cpu = cpus[random() % cpus.size()].Key;
      for (const string name : map_range(features, [](auto &feature) { return feature.Key; })) {
        const string wish = (random() % 2 ? "+" : "-") + name;
        if (random() % (deciding.count(name) ? rarity : 12) == 0 && is_tried(name) && keeps_generation(cpu, wish))
          wishes += wish + ",";
      }
      samples.push_back(sample(cpu, wishes));
      misses += !predicts(rules, samples.back());
    }
    fprintf(stderr, "legality: %zu rules miss %d of the last subtargets, %zu in all\n", rules.size(), misses,
            samples.size());
    if (misses == 0) {
      write_rules(rules, core + "/amdgpu/ir/src/legality/");
      return 0;
    }
  }
}
