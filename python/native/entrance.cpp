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

}  // namespace

PyObject* make_block_type(PyType_Spec spec) {
    std::array slots{PyType_Slot{Py_tp_descr_get, as_slot(bind_entrance)},
                     PyType_Slot{Py_tp_dealloc, as_slot(destroy_entrance)}, PyType_Slot{}};
    PyType_Spec own{"tallis._native.Entrance", sizeof(Entrance), 0,
                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
    const Reference entrance_type{PyType_FromSpec(&own)};
    if (!entrance_type) return nullptr;
    Reference type{PyType_FromSpec(&spec)};
    if (!type) return nullptr;
    const Reference made{
        PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(entrance_type.get()), 0)};
    if (!made) return nullptr;
    auto* entrance = reinterpret_cast<Entrance*>(made.get());
    entrance->method = PyObject_GetAttrString(type.get(), "__enter__");
    if (entrance->method == nullptr) return nullptr;
    entrance->bind =
        reinterpret_cast<descrgetfunc>(PyType_GetSlot(Py_TYPE(entrance->method), Py_tp_descr_get));
    if (PyObject_SetAttrString(type.get(), "__enter__", made.get()) != 0) return nullptr;
    return type.release();
}

void release_entrance() {
    Py_DecRef(std::exchange(latest_entrance, nullptr));
}

}  // namespace tallis::python
