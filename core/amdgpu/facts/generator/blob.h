// Writes the table formats that core/mir/src/facts/blob.rs reads, and generated Rust.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using std::string;
using std::to_string;
using std::vector;

inline void require(bool holds, const string &what) {
  if (holds)
    return;
  fprintf(stderr, "error: this LLVM differs from the one that the generator knows: %s\n", what.c_str());
  exit(1);
}

/// Numbers distinct values in order of first appearance.
template <class T> struct Interner {
  std::map<T, u32> ids;
  vector<T> values;

  u32 operator()(const T &value) {
    auto [entry, fresh] = ids.try_emplace(value, values.size());
    if (fresh)
      values.push_back(value);
    return entry->second;
  }
};

/// The step from each number to the next.
inline vector<u16> steps(u16 at, vector<u16> numbers) {
  for (u16 &number : numbers)
    number -= std::exchange(at, number);
  return numbers;
}

template <class T> vector<T> trimmed(vector<T> list) {
  while (!list.empty() && list.back() == 0)
    list.pop_back();
  return list;
}

inline void set_bit(vector<u32> &set, u32 bit) {
  set.resize(std::max<size_t>(set.size(), bit / 32 + 1));
  set[bit / 32] |= 1u << bit % 32;
}

struct NameForm {
  /// Ends of ranges of rows to sort apart. Where LLVM's own order is sorted, this makes the index all zeros.
  vector<u32> segments;
  /// Names are numbered series, and a name that occurs within a longer one shares its text.
  bool series = false;
};

class Blob {
  string bytes;

public:
  template <class T> void column(const string &name, const vector<T> &rows) {
    u32 size = rows.size() * sizeof(T);
    bytes += char(name.size()) + name;
    bytes.append(reinterpret_cast<const char *>(&size), 4);
    bytes.append(reinterpret_cast<const char *>(rows.data()), size);
  }

  template <class T, class F> void column(const string &name, u32 count, F row) {
    vector<T> rows;
    for (u32 i = 0; i < count; i++)
      rows.push_back(row(i));
    column(name, rows);
  }

  template <class T> void lists(const string &name, const vector<vector<T>> &rows) {
    Interner<vector<T>> distinct;
    distinct({});
    vector<u16> ids;
    for (const auto &row : rows)
      ids.push_back(distinct(row));
    require(distinct.values.size() <= 0xffff, name + " has too many lists");
    vector<u32> starts{0};
    vector<T> items;
    for (const auto &list : distinct.values) {
      items.insert(items.end(), list.begin(), list.end());
      starts.push_back(items.size());
    }
    column(name + ".ids", trimmed(ids));
    column(name + ".starts", starts);
    column(name + ".items", items);
  }

  /// `fill(i, list)` appends the items of row `i`.
  template <class T, class F> void lists(const string &name, u32 count, F fill) {
    vector<vector<T>> rows(count);
    for (u32 i = 0; i < count; i++)
      fill(i, rows[i]);
    lists(name, rows);
  }

  void names(const string &name, const vector<string> &rows, NameForm form = {}) {
    vector<u16> sorted(rows.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    form.segments.push_back(rows.size());
    u32 begin = 0;
    for (u32 end : form.segments)
      std::stable_sort(sorted.begin() + std::exchange(begin, end), sorted.begin() + end, [&](u16 a, u16 b) {
        return form.series && rows[a].size() != rows[b].size() ? rows[a].size() < rows[b].size() : rows[a] < rows[b];
      });
    const u8 stride_log2 = form.series ? 0 : 4;
    string text;
    vector<u32> starts(rows.size());
    if (form.series) {
      // The longest names come first, each laid over the end of the text as far as it matches.
      vector<u16> longest(rows.size());
      std::iota(longest.begin(), longest.end(), 0);
      auto parts = [&](u16 row) { return std::count(rows[row].begin(), rows[row].end(), '_'); };
      std::stable_sort(longest.begin(), longest.end(), [&](u16 a, u16 b) { return parts(a) > parts(b); });
      for (u16 row : longest) {
        const string &word = rows[row];
        if (text.find(word) == string::npos) {
          size_t shared = std::min(word.size(), text.size());
          while (text.compare(text.size() - shared, shared, word, 0, shared) != 0)
            shared--;
          text += word.substr(shared);
        }
        starts[row] = text.find(word);
      }
    } else {
      starts.clear();
      for (size_t row = 0; row < rows.size(); text += rows[row++])
        if (row % (1 << stride_log2) == 0)
          starts.push_back(text.size());
    }
    for (size_t place = 0; place < sorted.size(); place++)
      sorted[place] -= place;
    column(name + ".form", vector<u8>{stride_log2, form.series});
    column(name + ".text", vector<char>(text.begin(), text.end()));
    column(name + ".starts", starts);
    column<u16>(name + ".lengths", rows.size(), [&](u32 row) { return rows[row].size(); });
    column(name + ".sorted", trimmed(sorted));
    column(name + ".segments", form.segments);
  }

  void save(const string &path) const { std::ofstream(path, std::ios::binary) << bytes; }
};

/// A generated Rust module.
struct Rust : std::ofstream {
  Rust(const string &path, const string &job) : std::ofstream(path) {
    require(good(), "cannot write " + path);
    *this << "//! " << job << " Generated from LLVM (see NOTICE); do not edit.\n\n";
  }

  void constant(const string &name, const string &type, u32 number, const string &maker = "") {
    *this << "pub const " << name << ": " << type << " = " << type << maker << "(" << number << ");\n";
  }
};

/// `src0_modifiers` and `flat-for-global` become `Src0Modifiers` and `FlatForGlobal`.
inline string camel_case(const string &name) {
  string out = isdigit(name[0]) ? "Has" : "";
  bool boundary = true;
  for (char letter : name) {
    if (boundary && isdigit(letter) && isdigit(out.empty() ? 0 : out.back()))
      out += '_';
    if (isalnum(letter))
      out += boundary ? toupper(letter) : letter;
    boundary = !isalnum(letter);
  }
  return out;
}
