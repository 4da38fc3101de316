// Keeps a block's bound __enter__ alive until the block ends.
//
// Python would free it just after the start, by a path that depends on the state of the heap, and
// an empty block's count would not be constant.
#include "binding.hpp"

#include <array>
#include <utility>

namespace tallis::python {
namespace {

struct Entrance {
    PyObject head;
    PyObject* method;
    descrgetfunc bind;
};

PyObject* latest_entrance = nullptr;

PyObject* bind_entrance(Entrance* entrance, PyObject* instance, PyObject* type) {
    PyObject* bound = entrance->bind(entrance->method, instance, type);
    Py_DecRef(std::exchange(latest_entrance, Py_XNewRef(bound)));
    return bound;
}

void destroy_entrance(Entrance* entrance) {
    Py_DecRef(entrance->method);
    free_instance(&entrance->head);
}

bool wrap_method(PyObject* type, const char* name) {
    std::array slots{PyType_Slot{Py_tp_descr_get, as_slot(bind_entrance)},
                     PyType_Slot{Py_tp_dealloc, as_slot(destroy_entrance)}, PyType_Slot{}};
    PyType_Spec spec{"tallis._native.Entrance", sizeof(Entrance), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
    const Reference own_type{PyType_FromSpec(&spec)};
    if (!own_type) return false;
    const Reference made{PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(own_type.get()), 0)};
    if (!made) return false;
    auto* entrance = reinterpret_cast<Entrance*>(made.get());
    entrance->method = PyObject_GetAttrString(type, name);
    if (entrance->method == nullptr) return false;
    entrance->bind =
        reinterpret_cast<descrgetfunc>(PyType_GetSlot(Py_TYPE(entrance->method), Py_tp_descr_get));
    return PyObject_SetAttrString(type, name, made.get()) == 0;
}

}  // namespace

PyObject* make_block_type(PyType_Spec spec) {
    Reference type{PyType_FromSpec(&spec)};
    if (!type || !wrap_method(type.get(), "__enter__")) return nullptr;
    // From 3.14 on, Python would call an inherited __exit__ unbound, and now and then try in vain
    // to specialise that call. It also binds __exit__ first, so __enter__ is still the one kept.
    const bool calls_unbound = PyLong_AsLong(PySys_GetObject("hexversion")) >= 0x030E0000;
    return !calls_unbound || wrap_method(type.get(), "__exit__") ? type.release() : nullptr;
}

void release_entrance() {
    Py_DecRef(std::exchange(latest_entrance, nullptr));
}

}  // namespace tallis::python
