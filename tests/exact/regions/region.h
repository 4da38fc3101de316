// What the cases that count themselves have in common.
#pragma once

#include <stdio.h>
#include <tallis/tallis.h>

#include "../cases/case.h"

#define WITNESS_EVENT "square-root-instructions"

#define CHECK_COUNT(set, index, expected) check_count(__FILE__, __LINE__, set, index, expected)

// A stopped set of exact events.
tallis_set* make_set(const char* events, tallis_scope scope);

void start(tallis_set* set);
void stop(tallis_set* set);
int64_t count_of(tallis_set* set, size_t index);
void check_count(const char* file, int line, tallis_set* set, size_t index, int64_t expected);

// A thread that exists before any region does, and runs errands for the calling one.
void start_bystander(void);
void ask_bystander(void (*errand)(void));
