#pragma once

// The state that a program shares with all its libraries. A symbol cannot be relied on for that:
// hidden visibility, a version script or `dlopen` each give a library its own copy. So every module
// has a slot, which an ELF note points to, and the first to need the state looks through the
// others'.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>

#if defined(__linux__) && defined(__LP64__)
#include <sys/mman.h>
#endif

#include <weft/core/index.hpp>
#include <weft/core/intrusive_list.hpp>

namespace weft::detail {

class Supervision;
class SupervisedSleep;
struct SectionWait;

struct alignas(alignment) SupervisionBucket {
    std::mutex mutex;
    IntrusiveList<Supervision> supervisions;
    IntrusiveList<SupervisedSleep> sleeps;
};

/// With each section's owner, the graph of who waits for whom.
struct SectionWaits {
    std::mutex mutex;
    IntrusiveList<SectionWait> list;
};

/// Lets one thread at a time into MPI.
struct MpiCalls {
    std::mutex mutex;
    std::atomic<int> waiting{0};
};

inline constexpr std::size_t supervision_buckets = 32;

/// Libraries may hold different versions of weft. After a change to this or to what it lists, raise
/// the note's type below, so that those keep apart.
struct ProcessWide {
    SupervisionBucket supervision[supervision_buckets];
    SectionWaits section_waits;
    MpiCalls mpi_calls;
};

#if defined(__linux__) && defined(__LP64__)

// The linker keeps one such group in each module. Link-time optimisation joins files' assembly.
asm(R"(
    .ifndef weft_process_wide_slot
    .pushsection .bss.weft_process_wide_slot, "awG", %nobits, weft_process_wide_slot, comdat
    .weak weft_process_wide_slot
    .hidden weft_process_wide_slot
    .balign 8
weft_process_wide_slot:
    .zero 8
    .popsection
    .pushsection .note.weft, "aG", %note, weft_process_wide_slot, comdat
    .balign 4
    .long 5, 8, 2
    .ascii "weft\0\0\0\0"
    .quad weft_process_wide_slot - .
    .popsection
    .endif
)");

[[gnu::visibility("hidden")]] extern ProcessWide* own_slot asm("weft_process_wide_slot");

// <link.h> has these, among thousands of macros that would clash with users' names.
namespace elf {

struct Segment {
    static constexpr std::uint32_t of_notes = 4;

    std::uint32_t type;
    std::uint32_t flags;
    std::uint64_t offset;
    std::uint64_t address;
    std::uint64_t physical_address;
    std::uint64_t file_size;
    std::uint64_t size;
    std::uint64_t alignment;
};

struct Module {
    std::uint64_t base;
    const char* name;
    const Segment* segments;
    std::uint16_t segment_count;
};

struct NoteHeader {
    std::uint32_t name_size;
    std::uint32_t content_size;
    std::uint32_t type;
};

[[gnu::visibility("default")]] int for_each_module(int (*visit)(Module*, std::size_t, void*),
                                                   void* context) asm("dl_iterate_phdr");

}  // namespace elf

/// The slot that one of a segment's notes points to, if any does.
inline ProcessWide** slot_among_notes(char* notes, const elf::Segment& segment) noexcept {
    struct {
        elf::NoteHeader header{5, 8, 2};
        char name[8] = "weft";
    } const wanted;
    const Index step = segment.alignment == 8 ? 8 : 4;
    std::int64_t distance = 0;
    for (Index at = 0; at + Index{sizeof wanted + sizeof distance} <= Index(segment.size);) {
        if (std::memcmp(notes + at, &wanted, sizeof wanted) == 0) {
            char* const content = notes + at + sizeof wanted;
            std::memcpy(&distance, content, sizeof distance);
            return reinterpret_cast<ProcessWide**>(content + distance);
        }
        elf::NoteHeader header{};
        std::memcpy(&header, notes + at, sizeof header);
        at = round_up(at + Index{sizeof header} + header.name_size, step);
        at = round_up(at + header.content_size, step);
    }
    return nullptr;
}

/// Offers `state` to the first module that has a slot, or if it is null to none. Gives the first
/// state that a slot then holds.
inline ProcessWide* first_in_any_slot(ProcessWide* state) noexcept {
    const auto visit = [](elf::Module* module, std::size_t, void* context) -> int {
        ProcessWide*& result = *static_cast<ProcessWide**>(context);
        for (int s = 0; s < module->segment_count; ++s) {
            const elf::Segment& segment = module->segments[s];
            if (segment.type != elf::Segment::of_notes) continue;
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
            auto* const notes = reinterpret_cast<char*>(module->base + segment.address);
            ProcessWide** const slot = slot_among_notes(notes, segment);
            if (slot == nullptr) continue;
            ProcessWide* held = nullptr;
            if (!__atomic_compare_exchange_n(slot, &held, result, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE)) {
                result = held;
            }
            break;
        }
        return result != nullptr ? 1 : 0;
    };
    elf::for_each_module(visit, static_cast<void*>(&state));
    return state;
}

/// The state has pages of its own, which are never freed: any library may be unloaded first.
[[gnu::cold, gnu::noinline, gnu::visibility("hidden")]] inline ProcessWide*
join_process_wide() noexcept {
    ProcessWide* state = first_in_any_slot(nullptr);
    if (state == nullptr) {
        static constinit ProcessWide last_resort;
        void* const pages = ::mmap(nullptr, sizeof(ProcessWide), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ProcessWide* const fresh = pages == MAP_FAILED ? &last_resort : new (pages) ProcessWide;
        state = first_in_any_slot(fresh);
        if (state != fresh && pages != MAP_FAILED) ::munmap(pages, sizeof(ProcessWide));
    }
    ProcessWide* held = nullptr;
    return __atomic_compare_exchange_n(&own_slot, &held, state, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? state
               : held;
}

/// Thread-safe. Only a module's first call takes the loader's lock.
[[gnu::visibility("hidden")]] inline ProcessWide& process_wide() noexcept {
    ProcessWide* const known = __atomic_load_n(&own_slot, __ATOMIC_ACQUIRE);
    return known != nullptr ? *known : *join_process_wide();
}

#else

/// It is never destroyed, since threads may use it until the process ends.
[[gnu::visibility("default")]] inline ProcessWide& process_wide() noexcept {
    alignas(ProcessWide) static std::byte memory[sizeof(ProcessWide)];
    static ProcessWide* const state = new (memory) ProcessWide;
    return *state;
}

#endif

}  // namespace weft::detail
