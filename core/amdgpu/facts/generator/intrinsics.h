// Intrinsics: names, signatures and attributes.
#pragma once

#include "llvm/IR/Intrinsics.h"
#include "target.h"

namespace llvm::AMDGPU {
bool isIntrinsicSourceOfDivergence(u32), isIntrinsicAlwaysUniform(u32);
}

/// In the form that core/ir/src/intrinsics/signature.rs reads: a letter and a number for each step.
inline vector<u8> signature_of(u32 id) {
  using Step = Intrinsic::IITDescriptor;
  SmallVector<Step> steps;
  Intrinsic::getIntrinsicInfoTableEntries(id, steps);
  vector<u8> bytes;
  auto add = [&](char letter, u32 number = 0) {
    require(number < 256, "a number in the signature of " + Intrinsic::getBaseName(id).str());
    bytes.insert(bytes.end(), {u8(letter), u8(number)});
  };
  for (const Step &step : steps)
    switch (step.Kind) {
    case Step::Void: add('_'); break;
    case Step::VarArg: add('.'); break;
    case Step::Token: add('t'); break;
    case Step::Metadata: add('m'); break;
    case Step::Half: add('f', 0); break;
    case Step::BFloat: add('f', 1); break;
    case Step::Float: add('f', 2); break;
    case Step::Double: add('f', 3); break;
    case Step::Quad: add('f', 5); break;
    case Step::PPCQuad: add('f', 6); break;
    case Step::Integer: add('i', step.Integer_Width); break;
    case Step::Pointer: add('p', step.Pointer_AddressSpace); break;
    case Step::Vector: add('v', step.Vector_Width.getFixedValue()); break;
    case Step::Struct: add('s', step.Struct_NumElements); break;
    case Step::SameVecWidthArgument: add('w', step.getArgumentNumber()); break;
    case Step::VecElementArgument: add('e', step.getArgumentNumber()); break;
    case Step::VecOfBitcastsToInt: add('b', step.getArgumentNumber()); break;
    case Step::OneNthEltsVecArgument: add('/', step.getVectorDivisor()), add('=', step.getRefArgNumber()); break;
    case Step::VecOfAnyPtrsToElt: add('G', step.getOverloadArgNumber()), add('=', step.getRefArgNumber()); break;
    case Step::Argument:
      switch (step.getArgumentKind()) {
      case Step::AK_Any: add('A', step.getArgumentNumber()); break;
      case Step::AK_AnyInteger: add('I', step.getArgumentNumber()); break;
      case Step::AK_AnyFloat: add('F', step.getArgumentNumber()); break;
      case Step::AK_AnyVector: add('V', step.getArgumentNumber()); break;
      case Step::AK_AnyPointer: add('P', step.getArgumentNumber()); break;
      case Step::AK_MatchType: add('=', step.getArgumentNumber()); break;
      }
      break;
    default:
      require(false, "the signature of " + Intrinsic::getBaseName(id).str());
    }
  return bytes;
}

/// The attributes of the result and of each parameter as IR text, with `;` between them.
inline string value_attributes_of(LLVMContext &context, u32 id) {
  // Only the width of a `range` depends on the signature, and the reader sets that.
  const u32 most_params = 64;
  Type *wide = Type::getInt64Ty(context);
  AttributeList list = Intrinsic::getAttributes(context, id, FunctionType::get(wide, vector(most_params, wide), false));
  string text = list.getRetAttrs().getAsString() + ";";
  for (u32 param = 0; param < most_params; param++)
    text += list.getParamAttrs(param).getAsString() + ";";
  return text.substr(0, text.find_last_not_of(';') + 1);
}

inline void dump_intrinsics(Job &job, const string &common_path) {
  LLVMContext &context = job.any->context;
  vector<string> names;
  vector<u8> flags, uniformity;
  vector<vector<u8>> signatures, function_attributes, value_attributes;
  vector<u32> segments;
  Rust common(common_path, "The intrinsics that every target has.");
  common << "use super::Intrinsic;\n\n";
  Rust rust(job.rust + "intrinsic.rs", "The target's intrinsics, without those for images.");
  rust << "use mir::Intrinsic;\n\n";
  auto bytes = [](const string &text) { return vector<u8>(text.begin(), text.end()); };
  for (u32 id = 1; id < Intrinsic::num_intrinsics; id++) {
    StringRef name = Intrinsic::getBaseName(id);
    const bool own = name.starts_with("llvm.amdgcn.");
    if (Intrinsic::isTargetIntrinsic(id) && !own && !name.starts_with("llvm.r600."))
      continue;
    if (!names.empty() && name < names.back())
      segments.push_back(names.size());
    string constant = name.drop_front(strlen(own ? "llvm.amdgcn." : "llvm.")).upper();
    std::replace(constant.begin(), constant.end(), '.', '_');
    if (!Intrinsic::isTargetIntrinsic(id))
      common.constant(constant, "Intrinsic", names.size());
    else if (!name.starts_with("llvm.amdgcn.image."))
      rust.constant(constant, "Intrinsic", names.size());
    names.push_back(name.str());
    AttributeSet attributes = Intrinsic::getFnAttributes(context, id);
    flags.push_back(Intrinsic::isOverloaded(id) | attributes.hasAttribute(Attribute::Convergent) << 1 |
                    !attributes.getMemoryEffects().doesNotAccessMemory() << 2 |
                    attributes.hasAttribute(Attribute::NoCallback) << 3);
    uniformity.push_back(AMDGPU::isIntrinsicSourceOfDivergence(id) | AMDGPU::isIntrinsicAlwaysUniform(id) << 1);
    signatures.push_back(signature_of(id));
    function_attributes.push_back(bytes(attributes.getAsString()));
    value_attributes.push_back(bytes(value_attributes_of(context, id)));
  }
  job.blob.names("intrinsic.name", names, {segments});
  job.blob.column("intrinsic.flags", flags);
  job.blob.column("intrinsic.uniformity", uniformity);
  job.blob.lists("intrinsic.signature", signatures);
  job.blob.lists("intrinsic.function_attrs", function_attributes);
  job.blob.lists("intrinsic.value_attrs", value_attributes);
}
