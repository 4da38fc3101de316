// What another process needs to reuse this one's translations: which file's mapping each came from,
// which bytes it was made of, and where it holds an address.
#pragma once

#include <cstdint>
#include <span>

#include "translator/cache/archive.hpp"
#include "translator/cache/code_areas.hpp"
#include "translator/cache/code_cache.hpp"

namespace tallis::translator {

enum class ModuleId : std::uint8_t {};

// How an address within or beside the module appears in translated code.
enum class Reference : std::uint8_t {
    absolute,  // in 64 bits
    negated,   // the same, below zero
    relative,  // in 32 bits, from the cache
    fixed,     // in a form that cannot be moved
};

// A module is one executable mapping of a file. Those of a snapshot sleep, unreachable, until the
// program runs the same bytes. One is spoiled, and never wakes in another process, once its code is
// linked with other code, or may have changed. Needs the translator's lock.
class Modules {
public:
    struct Weight {
        std::uint64_t whole = 0;  // in bytes of translated code
        std::uint64_t spoiled = 0;
        std::uint64_t fresh = 0;  // not spoiled, and not from the snapshot
    };

    explicit Modules(CodeCache& cache) : cache_{cache} {}

    [[nodiscard]] bool is_mapped() const {
        return modules_.is_mapped() && spans_.is_mapped() && notes_.is_mapped();
    }
    [[nodiscard]] bool is_recording() const { return is_recording_; }
    void transfer(Archive& archive);
    void start();  // before the first translation, with or without a snapshot
    void stop() { is_recording_ = false; }
    [[nodiscard]] Weight weight() const;

    // Before code in `area` is translated, which may then turn out to be there already.
    void enter(const CodeArea& area);
    void forget(AddressRange range);

    // About the fragment that is being written.
    void note_source(std::span<const Instruction> adjacent);
    void note_reference(Reference kind, CodeOffset field);
    void note_link(const Block& block);
    void end_fragment(bool is_reusable);

private:
    struct Module {
        std::uint64_t identity = 0;
        AddressRange range;
        Address cache{};           // what its relative references start from
        std::uint64_t digest = 0;  // of its sources
        std::uint32_t read_size = 0;
        std::uint32_t code_size = 0;
        std::uint32_t fresh_size = 0;
        bool is_fixed = false;
        bool has_strays = false;  // blocks outside its range
        bool is_spoiled = false;
        bool is_asleep = false;
    };

    // Where each table stood when translating passed to a module.
    struct Span {
        std::uint32_t fragment = 0;
        std::uint32_t block = 0;
        std::uint32_t note = 0;
        ModuleId module{};
    };

    // Bytes of the module, or else a field in the cache.
    struct Note {
        std::uint32_t offset = 0;
        std::uint16_t source_size = 0;
        Reference kind = Reference::fixed;
    };

    Module& operator[](ModuleId id) const { return modules_[static_cast<std::size_t>(id)]; }
    [[nodiscard]] ModuleId id_of(const Module& module) const {
        return static_cast<ModuleId>(&module - modules_.begin());
    }
    [[nodiscard]] Span here(ModuleId module) const;
    template <typename Visit>
    void each_span(const Module& module, Visit visit);

    ModuleId find_or_add(const CodeArea& area);
    [[nodiscard]] std::span<Block> blocks_between(const Span& span, const Span& next) const;
    bool fits(const Module& module, AddressRange range);
    void wake(Module& module, AddressRange range);

    CodeCache& cache_;
    bool is_recording_ = false;
    ModuleId current_{};
    std::uint32_t first_new_block_ = 0;
    CodeOffset first_new_code_{};
    Pool<Module> modules_{256};
    Pool<Span> spans_{1U << 17U};
    Pool<Note> notes_{1U << 21U};
};

}  // namespace tallis::translator
