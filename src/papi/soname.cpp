// All that differs between libpapi.so.7.0, .7.1 and .7.2.
#include <papi.h>

namespace tallis::papi {

extern const int soname_version = PAPI_VERSION_NUMBER(7, TALLIS_PAPI_MINOR, 0, 0);

}  // namespace tallis::papi
