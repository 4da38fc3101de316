#include "open_regions.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <vector>

namespace tallis::python {
namespace {

struct OpenRegion {
    const char* name;  // the library's lasting copy
    long long serial;
    // Owned, and null outside an event loop. A thread ends without the interpreter's lock, so no
    // destructor may release it.
    PyObject* claim;
};

thread_local std::vector<OpenRegion> open_regions;
long long latest_serial = 0;

// A forked child starts with no region open.
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { open_regions.clear(); });

bool are_measured() {
    static const bool answer = tallis_regions_are_measured() != 0;
    return answer;
}

// Null outside an event loop, or with an exception set. A program without asyncio pays one look-up.
Reference claim_for_task() {
    static PyObject* const module_name = PyUnicode_InternFromString("asyncio.events");
    static PyObject* const getter_name = PyUnicode_InternFromString("_get_running_loop");
    PyObject* events = PyDict_GetItem(PyImport_GetModuleDict(), module_name);
    PyObject* getter =
        events != nullptr ? PyDict_GetItem(PyModule_GetDict(events), getter_name) : nullptr;
    if (getter == nullptr) return nullptr;
    const Reference loop{PyObject_CallNoArgs(getter)};
    if (!loop || loop.get() == Py_None) return nullptr;

    static PyObject* claim = nullptr;
    if (claim == nullptr) {
        const Reference tasks{PyImport_ImportModule("tallis._tasks")};
        if (tasks) claim = PyObject_GetAttrString(tasks.get(), "claim");
        if (claim == nullptr) return nullptr;
    }
    if (open_regions.empty() || open_regions.back().claim == nullptr)
        return Reference{PyObject_CallNoArgs(claim)};
    const OpenRegion& innermost = open_regions.back();
    return Reference{PyObject_CallFunction(claim, "Os", innermost.claim, innermost.name)};
}

void end_innermost_first(std::span<const OpenRegion> regions) {
    for (std::size_t left = regions.size(); left != 0; --left)
        tallis_region_end(regions[left - 1].name);
}

}  // namespace

bool open_region(const char* name) try {
    if (!are_measured()) return true;
    Reference claim = claim_for_task();
    if (PyErr_Occurred() != nullptr) return false;
    OpenRegion& region = open_regions.emplace_back(OpenRegion{name, ++latest_serial, nullptr});
    region.name = tallis_region_begin(name);
    if (region.name == nullptr)
        open_regions.pop_back();
    else
        region.claim = claim.release();
    return true;
} catch (const std::bad_alloc&) {
    PyErr_NoMemory();
    return false;
}

void close_region(const char* name) {
    if (!are_measured()) return;
    std::vector<OpenRegion>& regions = open_regions;
    const auto found = std::find_if(regions.rbegin(), regions.rend(), [&](const OpenRegion& open) {
        return std::strcmp(open.name, name) == 0;
    });
    // Those within it go on under its parent, or they would outgrow it.
    const std::span within{found == regions.rend() ? regions.end() : found.base(), regions.end()};
    end_innermost_first(within);
    tallis_region_end(name);
    if (found == regions.rend()) return;
    for (const OpenRegion& region : within) tallis_region_begin(region.name);
    const Reference claim{found->claim};
    regions.erase(found.base() - 1);
}

PyObject* resume_regions(PyObject* /*module*/, PyObject* names) {
    const long long mark = latest_serial;
    for (Py_ssize_t index = 0; index < PyList_Size(names); ++index) {
        const char* name = PyBytes_AsString(PyList_GetItem(names, index));
        if (name == nullptr || !open_region(name)) return nullptr;
    }
    return PyErr_Occurred() == nullptr ? PyLong_FromLongLong(mark) : nullptr;
}

PyObject* suspend_regions(PyObject* /*module*/, PyObject* mark) {
    const long long serial = PyLong_AsLongLong(mark);
    if (PyErr_Occurred() != nullptr) return nullptr;
    Reference names{PyList_New(0)};
    while (names && !open_regions.empty() && open_regions.back().serial > serial) {
        const char* innermost = open_regions.back().name;
        close_region(innermost);
        const Reference name{PyBytes_FromString(innermost)};
        if (!name || PyList_Append(names.get(), name.get()) != 0) return nullptr;
    }
    return names && PyList_Reverse(names.get()) == 0 ? names.release() : nullptr;
}

}  // namespace tallis::python
