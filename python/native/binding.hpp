// What the parts of the extension module share.
//
// It is written on CPython's own interface, since exact events count every instruction between a
// block's start and its stop, and a binding library's dispatch would be most of them. It keeps to
// the stable ABI, so one build serves every Python from 3.10 on.
#pragma once

#include <Python.h>
#include <tallis/tallis.h>

#include <memory>
#include <string_view>

namespace tallis::python {

struct Release {
    void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Reference = std::unique_ptr<PyObject, Release>;

// Sets tallis.Error, and returns the null by which a function tells Python of it.
PyObject* raise_error(tallis_status status, std::string_view message);

// Names and messages may quote bytes that are not UTF-8.
PyObject* to_text(std::string_view bytes);

// Py_RETURN_NONE takes no reference in newer headers, which an older Python needs.
inline PyObject* none() {
    return Py_NewRef(Py_None);
}

// The end of every destructor.
void free_instance(PyObject* instance);

// Python's tables hold every kind of function under one type.
template <typename Function>
PyCFunction as_method(Function* function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}
template <typename Function>
void* as_slot(Function* function) {
    return reinterpret_cast<void*>(function);
}

// A type for `with` blocks. Its __exit__ calls release_entrance once it has stopped counting.
PyObject* make_block_type(PyType_Spec spec);
void release_entrance();

PyObject* make_set_type();
PyObject* make_marker_type();

}  // namespace tallis::python
