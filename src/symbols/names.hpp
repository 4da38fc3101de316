// Numbers each distinct source file, inlined function and inlining of a profile once.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "report/file/recording.hpp"

namespace tallis::symbols {

using report::Index;
using report::none;

// Of a few indexes.
template <std::size_t Size>
using Key = std::array<Index, Size>;

struct KeyHash {
    template <std::size_t Size>
    std::size_t operator()(const Key<Size>& key) const {
        std::uint64_t hash = 0;
        for (const Index part : key)
            hash = (hash ^ static_cast<std::uint32_t>(part)) * 0x9E3779B97F4A7C15;
        return hash ^ hash >> 32U;
    }
};

template <std::size_t Size>
using IndexMap = tsl::robin_map<Key<Size>, Index, KeyHash>;

// The index of the row with this key. If there is none, `make()` gives it.
template <typename Map, typename Row, typename Make>
Index row_for(Map& known, const typename Map::key_type& key, std::vector<Row>& rows, Make make) {
    const auto [found, is_new] = known.try_emplace(key, report::next_index(rows));
    if (is_new) rows.push_back(make());
    return found->second;
}

class Names {
public:
    explicit Names(report::Profile& profile) : profile_{profile} {}

    Index source(const std::string& path);
    Index inlining(Index parent, const std::string& mangled_name, Index source, int line);

private:
    report::Profile& profile_;
    tsl::robin_map<std::string, Index> sources_;
    tsl::robin_map<std::string, Index> inlined_names_;
    IndexMap<4> inlinings_;
};

}  // namespace tallis::symbols
