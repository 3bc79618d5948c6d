// The names of the DWARF constants that debug metadata is written with.
#pragma once

#include "blob.h"
#include "llvm/BinaryFormat/Dwarf.h"

inline void write_dwarf_names(const string &path) {
  using namespace llvm::dwarf;
  Rust rust(path, "The names of DWARF's constants.");
  rust << "use super::Words;\n";
  auto write = [&](const string &constant, const string &prefix, auto name_of) {
    rust << "\npub(crate) const " << constant << ": Words = Words { prefix: \"" << prefix << "\", runs: &[\n";
    for (u32 code = 0; code <= 0xffff; code++) {
      if (name_of(code).empty())
        continue;
      const bool starts = code == 0 || name_of(code - 1).empty();
      rust << (starts ? "    (" + to_string(code) + ", \"" : " ") << name_of(code).drop_front(prefix.size()).str();
      if (code == 0xffff || name_of(code + 1).empty())
        rust << "\"),\n";
    }
    rust << "] };\n";
  };
  write("TAGS", "DW_TAG_", TagString);
  write("ENCODINGS", "DW_ATE_", AttributeEncodingString);
  write("LANGUAGES", "DW_LANG_", LanguageString);
  write("LANGUAGE_NAMES", "DW_LNAME_", [](u32 code) { return SourceLanguageNameString(SourceLanguageName(code)); });
  write("CONVENTIONS", "DW_CC_", ConventionString);
  write("VIRTUALITIES", "DW_VIRTUALITY_", VirtualityString);
  write("MACRO_KINDS", "DW_MACINFO_", MacinfoString);
  write("ENUM_KINDS", "DW_APPLE_ENUM_KIND_", EnumKindString);
}
