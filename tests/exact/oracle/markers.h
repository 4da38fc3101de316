// How a program shows the oracle a region: it calls a function that is int3 and one of these texts.
#pragma once

#define ORACLE_BEGIN_MARKER "oracle:begin"
#define ORACLE_END_MARKER "oracle:end"
