// The memory that a kernel runs over.
#pragma once

#include <span>

#include "validate/kernels.hpp"

namespace tallis::validate {

class Workspace {
public:
    // Throws Error.
    explicit Workspace(const Kernel& kernel);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace();

    Cursor cursor;

private:
    std::span<std::byte> memory_;
};

}  // namespace tallis::validate
