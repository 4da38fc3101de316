// The regions that Python has open in this thread, kept nested whatever its generators and tasks
// do.
#pragma once

#include "binding.hpp"

namespace tallis::python {

// False, with an exception set, if the region would fall within one of another task.
bool open_region(const char* name);
void close_region(const char* name);

// The two ends of a generator's or a coroutine's step. The first opens a list of names, and returns
// a mark. The second closes all that were opened since that mark, and returns their names.
PyObject* resume_regions(PyObject* module, PyObject* names);
PyObject* suspend_regions(PyObject* module, PyObject* mark);

}  // namespace tallis::python
