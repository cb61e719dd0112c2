// Byte-level byte-pair encoding, as GPT-2 has it. build.py takes the tables from tokenizer.json.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/// Two neighbouring tokens become one. The merge with the lowest rank goes first.
struct Merge {
    int left;
    int right;
    int merged;
    int rank;
};

struct Vocabulary {
    std::string_view bytes;            ///< Of all tokens, end to end.
    std::span<const unsigned> starts;  ///< Of each token, and the end.
    std::span<const int> of_byte;      ///< Or -1.
    std::span<const int>
        special;  ///< Tokens that are found in a text as they are. The longest is first.
    std::span<const Merge> merges;               ///< Sorted by their two tokens.
    std::span<const std::string_view> patterns;  ///< Each cuts the pieces that the last has made.
};

class Tokenizer {
public:
    explicit Tokenizer(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
        for (const std::string_view pattern : vocabulary.patterns) {
            int error = 0;
            PCRE2_SIZE position = 0;
            patterns_.emplace_back(pcre2_compile(letters(pattern), pattern.size(),
                                                 PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF,
                                                 &error, &position, nullptr),
                                   pcre2_code_free);
            if (!patterns_.back())
                throw std::runtime_error("PCRE2 refuses the tokenizer's pattern");
        }
    }

    /// A token may end within a character. A model may have more tokens than have a text.
    [[nodiscard]] std::string_view text_of(int token) const {
        const auto at = static_cast<std::size_t>(token);
        if (at + 1 >= vocabulary_.starts.size()) return {};
        return vocabulary_.bytes.substr(vocabulary_.starts[at],
                                        vocabulary_.starts[at + 1] - vocabulary_.starts[at]);
    }

    [[nodiscard]] std::vector<int> encode(std::string_view text) const {
        std::vector<int> tokens;
        std::size_t plain = 0;
        while (plain < text.size()) {
            const auto is_next = [&](int token) {
                return text.substr(plain).starts_with(text_of(token));
            };
            const auto special = std::ranges::find_if(vocabulary_.special, is_next);
            if (special == vocabulary_.special.end()) {
                ++plain;
                continue;
            }
            cut(text.substr(0, plain), 0, tokens);
            tokens.push_back(*special);
            text.remove_prefix(std::exchange(plain, 0) + text_of(*special).size());
        }
        cut(text, 0, tokens);
        return tokens;
    }

private:
    static PCRE2_SPTR letters(std::string_view text) {
        return reinterpret_cast<PCRE2_SPTR>(text.data());
    }

    /// Each match of a pattern is a piece, and so is what lies between two.
    void cut(std::string_view text, std::size_t pattern, std::vector<int>& tokens) const {
        if (pattern == patterns_.size()) return merge(text, tokens);
        const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
            pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
        while (!text.empty() && pcre2_match(patterns_[pattern].get(), letters(text), text.size(), 0,
                                            PCRE2_NOTEMPTY, match.get(), nullptr) >= 0) {
            const PCRE2_SIZE* const found = pcre2_get_ovector_pointer(match.get());
            cut(text.substr(0, found[0]), pattern + 1, tokens);
            cut(text.substr(found[0], found[1] - found[0]), pattern + 1, tokens);
            text.remove_prefix(found[1]);
        }
        if (!text.empty()) cut(text, pattern + 1, tokens);
    }

    void merge(std::string_view piece, std::vector<int>& tokens) const {
        const std::size_t first = tokens.size();
        for (const char byte : piece) {
            if (const int token = vocabulary_.of_byte[static_cast<unsigned char>(byte)]; token >= 0)
                tokens.push_back(token);
        }
        while (true) {
            const Merge* best = nullptr;
            std::size_t place = 0;
            for (std::size_t at = first; at + 1 < tokens.size(); ++at) {
                const Merge* const found = find({tokens[at], tokens[at + 1]});
                if (found == nullptr || (best != nullptr && best->rank <= found->rank)) continue;
                best = found;
                place = at;
            }
            if (best == nullptr) return;
            tokens[place] = best->merged;
            tokens.erase(tokens.begin() + static_cast<std::ptrdiff_t>(place) + 1);
        }
    }

    [[nodiscard]] const Merge* find(std::pair<int, int> pair) const {
        const auto pair_of = [](const Merge& merge) { return std::pair(merge.left, merge.right); };
        const auto found = std::ranges::lower_bound(vocabulary_.merges, pair, {}, pair_of);
        return found != vocabulary_.merges.end() && pair_of(*found) == pair ? &*found : nullptr;
    }

    Vocabulary vocabulary_;
    std::vector<std::unique_ptr<pcre2_code, void (*)(pcre2_code*)>> patterns_;
};
