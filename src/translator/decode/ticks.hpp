// What each occurrence of an event costs in the cycle model.
#pragma once

#include "models/prices.hpp"
#include "translator/event.hpp"

namespace tallis::translator {

constexpr int ticks_for(Event event) {
    namespace price = models::price;
    switch (event) {
        case Event::instructions: return price::instruction;
        case Event::loads: return price::load;
        case Event::stores: return price::store;
        case Event::taken_branches: return price::taken_branch;
        case Event::unconditional_branches: return price::unconditional_branch;
        case Event::fp_instructions: return price::floating_point;
        case Event::integer_divides:
        case Event::divide_instructions:
        case Event::square_root_instructions: return price::divide;
        case Event::atomic_instructions: return price::atomic;
        case Event::system_calls: return price::system_call;
        default: return 0;
    }
}

}  // namespace tallis::translator
