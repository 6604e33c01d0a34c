// A text file as tokens, and random pieces of it.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "weights.h"

namespace models {

inline std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes;
  for (int byte = 0; file && (byte = std::getc(file.get())) != EOF;) bytes += static_cast<char>(byte);
  if (!file || std::ferror(file.get())) throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
  return bytes;
}

// A token is a character: in UTF-8, a byte and those that continue it.
struct Text {
  Text(const std::string& path, Int piece_length) : piece_length(piece_length) {
    const std::string bytes = read_file(path);
    if (bytes.empty()) throw std::runtime_error(path + " is empty");
    std::map<std::string, Int> known;
    for (auto start = bytes.begin(), end = start; start != bytes.end(); start = end) {
      end = std::find_if(start + 1, bytes.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
      const auto [entry, is_new] = known.try_emplace(std::string(start, end), std::ssize(characters));
      if (is_new) characters.push_back(entry->first);
      tokens.push_back(entry->second);
    }
    if (std::ssize(tokens) < piece_length) {
      throw std::runtime_error(path + " is too short: training needs " + std::to_string(piece_length) +
                               " characters, and it has " + std::to_string(tokens.size()));
    }
  }

  ks::Tensor<Int, 2> random_pieces(Int count, std::mt19937& random) const {
    std::uniform_int_distribution<Int> start(0, std::ssize(tokens) - piece_length);
    ks::Tensor<Int, 2> pieces({count, piece_length});
    for (Int k = 0; k < count; ++k) std::copy_n(tokens.begin() + start(random), piece_length, &pieces(k, 0));
    return pieces;
  }

  Int piece_length;
  std::vector<std::string> characters;  // By token.
  std::vector<Int> tokens;
};

}  // namespace models
